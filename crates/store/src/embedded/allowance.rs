//! Charges a read in one transaction.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};
use weir_policy::{Allowance, Cap};

use super::database::{count, signed};
use super::results::add_bookmark;
use crate::allowance::FREE_REPEATS;
use crate::{Charge, Charged, ResultId, millis};

pub(super) fn charge(
    db: &Transaction<'_>,
    charge: &Charge<'_>,
    now: SystemTime,
) -> rusqlite::Result<Charged> {
    let Charge { result, request, grant, limit, .. } = *charge;
    let Some(before) = spent(db, result)? else { return Ok(Charged::Stale) };
    let free = match earlier(db, result, request)? {
        Some((first, _)) if first != grant => return Ok(Charged::Stale),
        Some((_, repeats)) => repeats < FREE_REPEATS,
        None => false,
    };
    let cost = if free { Allowance::default() } else { charge.cost };
    if !limit.saturating_sub(before).covers(cost) {
        return Ok(Charged::Declined(before));
    }

    // The result keeps the lifetime that its issuer gave it, whoever reads it.
    db.prepare_cached(
                "UPDATE results SET spent_bytes = spent_bytes + ?2, spent_items = spent_items + ?3,
                     spent_pages = spent_pages + ?4, expires_at = ?5 + expires_at - read_at, read_at = ?5
                 WHERE id = ?1",
            )?
            .execute(params![result.0, signed(cost.bytes), signed(cost.items), signed(cost.pages), millis(now)])?;
    db.prepare_cached(
        "INSERT INTO requests (result, key, grant_bytes, grant_items) VALUES (?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET repeats = repeats + 1",
    )?
    .execute(params![result.0, request, signed(grant.bytes), signed(grant.items)])?;
    add_bookmark(db, result, charge.bookmark)?;
    Ok(Charged::Accepted { free, spent: spent(db, result)?.unwrap_or(before) })
}

pub(crate) fn spent(db: &Transaction<'_>, id: ResultId) -> rusqlite::Result<Option<Allowance>> {
    db.prepare_cached("SELECT spent_bytes, spent_items, spent_pages FROM results WHERE id = ?")?
        .query_row([id.0], |row| {
            Ok(Allowance { bytes: count(row, 0)?, items: count(row, 1)?, pages: count(row, 2)? })
        })
        .optional()
}

/// The grant of an earlier answer to `request`, and how often it has been repeated.
pub(crate) fn earlier(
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
