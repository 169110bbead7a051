//! Results, and the places in them that tokens lead to.

use std::fmt;
use std::time::SystemTime;

use weir_policy::{Allowance, Cap};

use crate::allowance::{Charge, Charged};
use crate::error::StoreError;
use crate::payload::Payload;

/// The identity of one result of one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultId(pub [u8; 12]);

impl fmt::Display for ResultId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// A place in a result, under the key that a token carries.
#[derive(Clone, Copy, Debug)]
pub struct Bookmark<'a> {
    /// Its key.
    pub key: &'a [u8],
    /// The place, which the store does not interpret.
    pub cursor: &'a str,
}

/// A stored result, as one request finds it.
#[derive(Debug)]
pub struct Found {
    /// Its bytes.
    pub payload: Payload,
    /// What was stored with it.
    pub record: String,
    /// The cursor under the bookmark.
    pub cursor: String,
    /// What its readers have spent so far.
    pub spent: Allowance,
    /// The budget that this very request was answered under before.
    pub grant: Option<Cap>,
}

/// The part of a store that keeps results.
pub trait Results {
    /// Stores a result with its first bookmark, dropping the longest unread to make room. If it is
    /// stored already, it only gains the bookmark, and its allowance stays as it is.
    fn put(
        &self,
        id: ResultId,
        payload: &Payload,
        record: &str,
        bookmark: Bookmark<'_>,
        now: SystemTime,
    ) -> Result<(), StoreError>;

    /// The result `id`, if it is still there and has that bookmark.
    fn find(
        &self,
        id: ResultId,
        bookmark: &[u8],
        request: &[u8],
        now: SystemTime,
    ) -> Result<Option<Found>, StoreError>;

    /// What was stored with the result `id`, without its bytes.
    fn record(&self, id: ResultId, now: SystemTime) -> Result<Option<String>, StoreError>;

    /// Pays for a page and keeps its bookmark, or does neither.
    fn charge(&self, charge: &Charge<'_>, now: SystemTime) -> Result<Charged, StoreError>;

    /// The size of all stored payloads.
    fn bytes(&self) -> Result<u64, StoreError>;

    /// Drops what has expired. Success shows that a result could be stored.
    fn tend(&self, now: SystemTime) -> Result<(), StoreError>;
}
