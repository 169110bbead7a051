//! The form in which each result was first sent to a model.

use std::time::{Duration, SystemTime};

use crate::error::Result;
use crate::results::ResultId;

/// A form is dropped after this long without being read.
pub(crate) const FORM_LIFETIME: Duration = Duration::from_hours(90 * 24);

/// Recording a use at most this often keeps most requests from writing anything.
pub(crate) const TOUCH_INTERVAL: Duration = Duration::from_hours(24);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredForm {
    /// The form, which the store does not interpret.
    pub form: String,
    /// The form refers to a result that is no longer stored, or has lost its payload.
    pub is_orphan: bool,
}

/// The part of a store that keeps forms.
pub trait Forms {
    /// The form under each of `keys`, where there is one.
    fn forms(&self, keys: &[[u8; 32]], now: SystemTime) -> Result<Vec<Option<StoredForm>>>;

    /// Stores `form` under `key`, unless the key already has a form, which is then returned.
    fn put_form(
        &self,
        key: &[u8; 32],
        form: &str,
        result: Option<ResultId>,
        now: SystemTime,
    ) -> Result<Option<String>>;
}
