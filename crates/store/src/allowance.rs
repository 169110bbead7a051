//! Charging reads to a result's allowance, atomically across threads and processes.

use std::time::SystemTime;

use rusqlite::{OptionalExtension, Transaction, params};
use serde::{Deserialize, Serialize};

use crate::Store;
use crate::database::{count, millis, signed};
use crate::error::StoreError;
use crate::results::{Bookmark, ResultId, add_bookmark};

/// How often a request may be repeated at no cost, as after a lost response.
const FREE_REPEATS: u64 = 2;

/// An amount of reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    /// Bytes of pages, notices included.
    pub bytes: u64,
    /// Items on those pages.
    pub items: u64,
    /// Pages.
    pub pages: u64,
}

impl Spend {
    /// What remains of this after `other`.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            items: self.items.saturating_sub(other.items),
            pages: self.pages.saturating_sub(other.pages),
        }
    }

    fn covers(self, cost: Self) -> bool {
        cost.bytes <= self.bytes && cost.items <= self.items && cost.pages <= self.pages
    }
}

/// The size of page that a request was first answered with. A repeat gets the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// The cap on bytes.
    pub bytes: u64,
    /// The cap on items.
    pub items: u64,
}

/// A page that is ready to leave, if it can be paid for.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    /// The result that it is a page of.
    pub result: ResultId,
    /// Identifies the request, so that a repeat is known.
    pub request: &'a [u8],
    /// The budget that it was cut to.
    pub grant: Grant,
    /// What it costs.
    pub cost: Spend,
    /// The most that may have been spent on the result afterwards.
    pub limit: Spend,
    /// Where its token leads.
    pub bookmark: Bookmark<'a>,
}

/// What became of a [`Charge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charged {
    /// The page may leave.
    Accepted {
        /// It was a free repeat.
        free: bool,
        /// The total spent on the result, this page included.
        spent: Spend,
    },
    /// Too little is left, after this much was spent.
    Declined(Spend),
    /// The result is gone, or a parallel request got another grant. Look again.
    Stale,
}

impl Store {
    /// Pays for a page and keeps its bookmark, or does neither.
    pub fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<Charged, StoreError> {
        let Charge { result, request, grant, limit, .. } = *charge;
        self.database.write(|db| {
            let Some(before) = spent(db, result)? else { return Ok(Charged::Stale) };
            let free = match earlier(db, result, request)? {
                Some((first, _)) if first != grant => return Ok(Charged::Stale),
                Some((_, repeats)) => repeats < FREE_REPEATS,
                None => false,
            };
            let cost = if free { Spend::default() } else { charge.cost };
            if !limit.less(before).covers(cost) {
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
        })
    }
}

pub(crate) fn spent(db: &Transaction<'_>, id: ResultId) -> rusqlite::Result<Option<Spend>> {
    db.prepare_cached("SELECT spent_bytes, spent_items, spent_pages FROM results WHERE id = ?")?
        .query_row([id.0], |row| {
            Ok(Spend { bytes: count(row, 0)?, items: count(row, 1)?, pages: count(row, 2)? })
        })
        .optional()
}

/// The grant of an earlier answer to `request`, and how often it has been repeated.
pub(crate) fn earlier(
    db: &Transaction<'_>,
    id: ResultId,
    request: &[u8],
) -> rusqlite::Result<Option<(Grant, u64)>> {
    db.prepare_cached(
        "SELECT grant_bytes, grant_items, repeats FROM requests WHERE result = ? AND key = ?",
    )?
    .query_row(params![id.0, request], |row| {
        Ok((Grant { bytes: count(row, 0)?, items: count(row, 1)? }, count(row, 2)?))
    })
    .optional()
}
