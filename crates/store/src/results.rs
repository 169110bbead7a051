//! Results, their cursors, and the charges that reads make on their allowances.

use std::fmt;
use std::time::SystemTime;

use weir_policy::{Allowance, Cap};

use crate::error::{Result, StoreError};
use crate::payload::Payload;

/// How often a request may be repeated at no cost, as after a lost response.
pub(crate) const FREE_REPEATS: u64 = 2;

/// How many fingerprints of pages are kept for one cursor. Many queries may end at the same place.
pub(crate) const PAGES_PER_CURSOR: usize = 64;

/// The identity of one result of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResultId(pub [u8; 12]);

impl fmt::Display for ResultId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A cursor into a result, under the key that a token carries.
#[derive(Clone, Copy, Debug)]
pub struct CursorEntry<'a> {
    pub key: &'a [u8],
    /// The serialised cursor, which the store does not interpret.
    pub cursor: &'a str,
    /// A fingerprint of the page that bears the token, on one line. The store does not interpret it.
    pub page: Option<&'a str>,
}

/// A result that is about to be stored.
#[derive(Clone, Copy, Debug)]
pub struct ResultEntry<'a> {
    pub id: ResultId,
    pub payload: &'a Payload,
    /// Whatever a later read needs. The store does not interpret it.
    pub record: &'a str,
    /// The cursor that the first page's token leads to.
    pub next_cursor: CursorEntry<'a>,
}

/// A stored result, as one request finds it.
#[derive(Debug)]
pub struct StoredResult {
    pub payload: Payload,
    /// The record that was stored with the payload.
    pub record: String,
    pub cursor: String,
    /// What all readers of the result have spent so far.
    pub spent: Allowance,
    /// The cap under which the same request was answered before.
    pub cap: Option<Cap>,
}

/// The cost of a page that is ready to send.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    pub result: ResultId,
    /// Identifies the request, so that a repeat is recognised.
    pub request: &'a [u8],
    /// The cap that the page was cut to.
    pub cap: Cap,
    pub cost: Allowance,
    /// The most that may be spent on the result, this page included.
    pub limit: Allowance,
    /// The cursor that the page's token leads to.
    pub next_cursor: CursorEntry<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChargeOutcome {
    /// The page may be sent. `free` marks a repeat that cost nothing, and `spent` is the new total.
    Accepted { free: bool, spent: Allowance },
    /// Too little is left. The value is what has been spent.
    Declined(Allowance),
    /// The result is gone, or a parallel request got another cap. The caller must look it up again.
    Stale,
}

/// The part of a store that keeps results.
pub trait Results {
    /// Stores `results`, which must fit the store together. To make room it evicts the least recently
    /// read results, but none of these and none in `keep`. A result that is already stored keeps what
    /// it has spent, and only gains the cursor and any payload that it has lost.
    fn put(&self, results: &[ResultEntry<'_>], keep: &[ResultId], now: SystemTime) -> Result<()>;

    /// The result `id`, if it is still stored and has a cursor under `cursor_key`.
    fn find(
        &self,
        id: ResultId,
        cursor_key: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<StoredResult>>;

    /// The fingerprints of the latest pages that were stored under `cursor_key`, the newest first.
    fn pages(&self, id: ResultId, cursor_key: &[u8], now: SystemTime) -> Result<Vec<String>>;

    /// What has been added to the result `id` since it was stored, which is empty at first. `None` means
    /// that the result is gone.
    fn annex(&self, id: ResultId, now: SystemTime) -> Result<Option<String>>;

    /// Replaces the result's annex and returns true, if the result is there and its annex is `expected`.
    fn swap_annex(&self, id: ResultId, expected: &str, new: &str, now: SystemTime) -> Result<bool>;

    /// Charges for a page and stores its cursor, atomically across threads, processes and replicas.
    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<ChargeOutcome>;
}

/// The size of all of `results`, unless that is over `limit`.
pub(crate) fn size_within(results: &[ResultEntry<'_>], limit: u64) -> Result<u64> {
    let size = results.iter().map(|result| result.payload.len() as u64).sum();
    if size > limit { Err(StoreError::TooLarge(size)) } else { Ok(size) }
}
