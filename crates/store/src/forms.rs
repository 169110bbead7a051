//! The form in which each result was first sent to a model.
//!
//! Each request reads every form of its conversation, so the forms that have been unread longest are
//! those of the conversation that has been idle longest. Recording every read would make each request
//! write to all of its forms. So time is divided into epochs, each of which ends when a small share of
//! the limit has been written, and only a form's first read in an epoch is recorded.

use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::results::ResultId;

/// A form is dropped after this long without being read.
pub(crate) const FORM_LIFETIME: Duration = Duration::from_hours(90 * 24);

/// A read is recorded this long after the last one, even if the epoch has not ended.
pub(crate) const RENEW_INTERVAL: Duration = Duration::from_hours(24);

/// How many epochs it takes to write as many bytes as the limit.
pub(crate) const EPOCHS: u64 = 64;

/// What a form counts towards the limit besides its own bytes: its key, and its place in the indexes.
pub(crate) const FORM_OVERHEAD: u64 = 512;

/// A form that is about to be stored.
#[derive(Clone, Copy, Debug)]
pub struct FormEntry<'a> {
    pub key: [u8; 32],
    /// The form, which the store does not interpret.
    pub form: &'a str,
    /// The result that the form's page was cut from.
    pub result: Option<ResultId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredForm {
    pub form: String,
    /// The form refers to a result that is no longer stored, or has lost its payload.
    pub is_orphan: bool,
}

/// The part of a store that keeps forms.
pub trait Forms {
    /// The form under each of `keys`, where there is one.
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>>;

    /// Stores each of `forms`, unless its key already has a form, and returns the form under each key.
    /// To make room it evicts the forms that have been unread longest, but none of these.
    fn put_forms(&self, forms: &[FormEntry<'_>], now: SystemTime) -> Result<Vec<String>>;
}
