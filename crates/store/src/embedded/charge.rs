//! Charges a read in one transaction.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};
use weir_policy::{Allowance, Cap};

use super::database::{count, execute, query_value, to_sql};
use crate::error::Result;
use crate::results::{FREE_REPEATS, PAGES_PER_CURSOR};
use crate::{Charge, ChargeOutcome, CursorEntry, ResultId, millis};

pub(super) fn apply(
    db: &Transaction<'_>,
    charge: &Charge<'_>,
    now: SystemTime,
) -> Result<ChargeOutcome> {
    let Charge { result, request, cap, limit, .. } = *charge;
    let Some(before) = spent(db, result)? else { return Ok(ChargeOutcome::Stale) };
    let free = match earlier_request(db, result, request)? {
        Some((first, _)) if first != cap => return Ok(ChargeOutcome::Stale),
        Some((_, repeats)) => repeats < FREE_REPEATS,
        None => false,
    };
    let cost = if free { Allowance::default() } else { charge.cost };
    if !limit.saturating_sub(before).covers(cost) {
        return Ok(ChargeOutcome::Declined(before));
    }

    // The result keeps the lifetime that its issuer gave it, whoever reads it.
    let sql = "UPDATE results SET spent_bytes = spent_bytes + ?2, spent_items = spent_items + ?3,
               spent_pages = spent_pages + ?4, expires_at = ?5 + expires_at - read_at, read_at = ?5
               WHERE id = ?1";
    let [bytes, items, pages] = [cost.bytes, cost.items, cost.pages].map(to_sql);
    execute(db, sql, params![result.0, bytes, items, pages, millis(now)])?;
    let sql = "INSERT INTO requests (result, key, grant_bytes, grant_items) VALUES (?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET repeats = repeats + 1";
    execute(db, sql, params![result.0, request, to_sql(cap.bytes), to_sql(cap.items)])?;
    add_cursor(db, result, charge.next_cursor)?;
    Ok(ChargeOutcome::Accepted { free, spent: spent(db, result)?.unwrap_or(before) })
}

pub(super) fn add_cursor(db: &Transaction<'_>, id: ResultId, entry: CursorEntry<'_>) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO bookmarks VALUES (?, ?, ?)";
    execute(db, sql, params![id.0, entry.key, entry.cursor])?;
    entry.page.map_or(Ok(()), |page| add_page(db, id, &pages_key(entry.key), page))
}

/// A cursor's pages are the lines of a second bookmark, so that the format stays as it is.
pub(super) fn pages_key(cursor_key: &[u8]) -> Vec<u8> {
    [b"pages:", cursor_key].concat()
}

fn add_page(db: &Transaction<'_>, id: ResultId, key: &[u8], page: &str) -> Result<()> {
    let sql = "SELECT cursor FROM bookmarks WHERE result = ? AND key = ?";
    let earlier: String = query_value(db, sql, params![id.0, key])?.unwrap_or_default();
    let others = earlier.lines().filter(|&other| other != page);
    let lines: Vec<_> = [page].into_iter().chain(others).take(PAGES_PER_CURSOR).collect();
    let sql = "INSERT OR REPLACE INTO bookmarks VALUES (?, ?, ?)";
    execute(db, sql, params![id.0, key, lines.join("\n")]).map(drop)
}

pub(crate) fn spent(db: &Transaction<'_>, id: ResultId) -> rusqlite::Result<Option<Allowance>> {
    db.prepare_cached("SELECT spent_bytes, spent_items, spent_pages FROM results WHERE id = ?")?
        .query_row([id.0], |row| {
            Ok(Allowance { bytes: count(row, 0)?, items: count(row, 1)?, pages: count(row, 2)? })
        })
        .optional()
}

/// The cap of an earlier answer to `request`, and how often the request has been repeated.
pub(crate) fn earlier_request(
    db: &Transaction<'_>,
    id: ResultId,
    request: &[u8],
) -> rusqlite::Result<Option<(Cap, u64)>> {
    db.prepare_cached(
        "SELECT grant_bytes, grant_items, repeats FROM requests WHERE result = ? AND key = ?",
    )?
    .query_row(params![id.0, request], |row| {
        Ok((Cap { bytes: count(row, 0)?, items: count(row, 1)? }, count(row, 2)?))
    })
    .optional()
}
