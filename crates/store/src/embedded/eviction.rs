//! Drops rows that have expired, or that are over a limit. Each function does a bounded amount.

use std::time::SystemTime;

use rusqlite::{Transaction, params};

use super::database::{count, execute, query_value, to_sql};
use crate::error::Result;
use crate::eviction::{Excess, SWEEP_BATCH};
use crate::forms::{FORM_LIFETIME, FORM_OVERHEAD};
use crate::{ResultId, millis};

/// Deletes expired results, and then the least recently read while the store is over `limit`. Returns
/// them, since their files must go once the transaction has committed.
pub(super) fn evict_results(
    db: &Transaction<'_>,
    (limit, added): (u64, u64),
    keep: impl Fn(ResultId) -> bool,
    now: SystemTime,
) -> Result<Vec<ResultId>> {
    let mut expired = db.prepare_cached(
        "DELETE FROM results WHERE rowid IN (SELECT rowid FROM results WHERE expires_at <= ? LIMIT ?)
         RETURNING id",
    )?;
    let expired = expired.query_map(params![millis(now), SWEEP_BATCH], |row| row.get(0))?;
    let mut dropped: Vec<_> = expired.collect::<Result<_, _>>()?;

    let excess = Excess::new(total(db, "SELECT bytes FROM totals")?, limit, added);
    let by_read = "SELECT id, size FROM results ORDER BY read_at, rowid";
    for id in oldest(db, by_read, excess, |&id| keep(ResultId(id)))? {
        let count = "UPDATE totals SET evicted_results = evicted_results + 1
                     WHERE (SELECT expires_at FROM results WHERE id = ?) > ?";
        execute(db, count, params![id, millis(now)])?;
        execute(db, "DELETE FROM results WHERE id = ?", [id])?;
        dropped.push(id);
    }
    Ok(dropped.into_iter().map(ResultId).collect())
}

/// Deletes expired forms, and then the least recently read while the store is over `limit`. Returns how
/// many it deleted.
pub(super) fn evict_forms(
    db: &Transaction<'_>,
    (limit, added): (u64, u64),
    keep: impl Fn(&[u8; 32]) -> bool,
    now: SystemTime,
) -> Result<usize> {
    let expired = delete_until(db, "forms", "used_at", now - FORM_LIFETIME)?;
    let by_use = format!(
        "SELECT key, coalesce(length(compressed), octet_length(form)) + {FORM_OVERHEAD}
         FROM forms ORDER BY used_at, rowid"
    );
    let evicted = oldest(db, &by_use, Excess::new(form_bytes(db)?, limit, added), keep)?;
    for key in &evicted {
        execute(db, "DELETE FROM forms WHERE key = ?", [key])?;
        execute(db, "UPDATE totals SET evicted_forms = evicted_forms + 1", [])?;
    }
    Ok(expired + evicted.len())
}

/// What all forms count towards their limit.
pub(super) fn form_bytes(db: &Transaction<'_>) -> Result<u64> {
    let sql = "SELECT form_bytes + form_count * ? FROM totals";
    Ok(query_value(db, sql, [to_sql(FORM_OVERHEAD)])?.map_or(0, i64::unsigned_abs))
}

/// Deletes one batch of the expired rows of `table`, and returns how many they were.
pub(super) fn delete_expired(db: &Transaction<'_>, table: &str, now: SystemTime) -> Result<usize> {
    delete_until(db, table, "expires_at", now)
}

fn delete_until(
    db: &Transaction<'_>,
    table: &str,
    column: &str,
    time: SystemTime,
) -> Result<usize> {
    let key = if table == "tallies" { "key" } else { "rowid" };
    let sql = format!(
        "DELETE FROM {table} WHERE {key} IN (SELECT {key} FROM {table} WHERE {column} <= ? LIMIT ?)"
    );
    execute(db, &sql, params![millis(time), SWEEP_BATCH])
}

/// The first keys from `sql`, which lists keys and sizes, that together free the `excess`.
fn oldest<const N: usize>(
    db: &Transaction<'_>,
    sql: &str,
    mut excess: Excess,
    keep: impl Fn(&[u8; N]) -> bool,
) -> Result<Vec<[u8; N]>> {
    let (mut statement, mut keys) = (db.prepare_cached(sql)?, Vec::new());
    let mut rows = statement.query([])?;
    while excess.remains()
        && let Some(row) = rows.next()?
    {
        let key = row.get(0)?;
        if !keep(&key) {
            excess.free(count(row, 1)?);
            keys.push(key);
        }
    }
    Ok(keys)
}

pub(super) fn total(db: &Transaction<'_>, sql: &str) -> Result<u64> {
    Ok(query_value(db, sql, [])?.map_or(0, i64::unsigned_abs))
}
