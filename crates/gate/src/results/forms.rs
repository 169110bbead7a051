//! Keeps each result of a conversation's history in the form that it first had.
//!
//! A provider's prompt cache and its signed reasoning both break if one byte of history changes.

use std::time::SystemTime;

use weir_store::{StoreError, StoredForm};

use super::Results;
use super::form::{Form, FormKey, NewForm};
use super::record::CommittedResult;
use crate::{log_failure, to_json};

/// The form that is in the store after [`Results::put_form`].
#[derive(Debug)]
pub enum FormWrite {
    Written(Form),
    /// A parallel request stored this form first.
    Exists(Form),
}

impl Results<'_> {
    /// The form of each result that has been sent before.
    pub fn forms(self, keys: &[FormKey]) -> Result<Vec<Option<Form>>, StoreError> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let keys: Vec<_> = keys.iter().map(|key| key.0).collect();
        let parse = |stored: StoredForm| Form::parse(stored.form, stored.is_orphan);
        let forms = self.store().forms(&keys, SystemTime::now())?;
        forms.into_iter().map(|stored| stored.map(parse).transpose()).collect()
    }

    /// Stores a result's first form: its `page`, or no page if it went unchanged.
    pub fn put_form(
        self,
        key: &FormKey,
        page: Option<&str>,
        keep_media: bool,
        stored: Option<CommittedResult>,
    ) -> Result<FormWrite, StoreError> {
        let result = stored.as_ref().map(CommittedResult::id);
        let form = to_json(&NewForm { page, drops_media: page.is_some() && !keep_media, stored });
        match self.store().put_form(&key.0, &form, result, SystemTime::now())? {
            None => Form::parse(form, false).map(FormWrite::Written),
            Some(earlier) => Form::parse(earlier, false).map(FormWrite::Exists),
        }
    }

    /// Stores the result behind `form` again if it has expired, so that the page's token reads on.
    /// `text` gives the result, and is told whether it was read as text.
    pub fn restore(self, form: &Form, text: impl FnOnce(bool) -> String) {
        let digest = self.gate.policy().digest();
        let Some(expired) = form.expired.as_ref().filter(|it| it.record.digest == *digest) else {
            return;
        };
        let CommittedResult { token, cursor, record, size, as_text } = expired;
        let mut text = text(*as_text).into_bytes();
        if text.len() >= *size {
            text.truncate(*size);
            let (payload, _) = self.gate.spool().with_buffer(text).finish();
            log_failure("restore a result", self.put(*token, &payload, record, cursor));
        }
    }
}
