//! Keeps each result of a conversation's history in the form that it first had.
//!
//! A provider's prompt cache and its signed reasoning both break if one byte of history changes.

use std::time::{Duration, Instant};

use weir_store::{StoreError, StoredForm};

use super::Results;
use super::form::{Form, FormKey, NewForm};
use super::record::CommittedResult;
use crate::{log_failure, to_json};

/// How long a request may take to write its receipts and forms before another takes over.
const LEASE: Duration = Duration::from_secs(2);
const LEASE_POLL: Duration = Duration::from_millis(10);

impl Results<'_> {
    /// The form of each result that its conversation has sent before.
    pub fn forms(self, keys: &[FormKey]) -> Result<Vec<Option<Form>>, StoreError> {
        let shared = self.load(keys.iter().map(|key| key.shared))?;
        let may_have_own = |key: &FormKey, shared: Option<&Form>| {
            key.needs_own || shared.is_some_and(|form| !key.owns(form))
        };
        let open = keys.iter().zip(&shared).filter(|(key, form)| may_have_own(key, form.as_ref()));
        let mut further = self.load(open.flat_map(|(key, _)| [key.own, key.claim()]))?.into_iter();
        let choose = |(key, shared): (&FormKey, Option<Form>)| {
            let (own, claim) = if may_have_own(key, shared.as_ref()) {
                (further.next().flatten(), further.next().flatten())
            } else {
                (None, None)
            };
            Ok(match (own, shared) {
                (Some(own), _) => Some(own),
                (None, Some(shared)) if key.owns(&shared) => Some(shared),
                (None, Some(shared)) => self.inherits(key, &shared, claim)?.then_some(shared),
                (None, None) => self.earlier_form(key)?,
            })
        };
        keys.iter().zip(shared).map(choose).collect()
    }

    /// Waits until no other request is storing the forms that end with `last`, for a short while at
    /// most. Receipts are written before their forms, so without this a race would repeat them.
    pub fn lease_forms(self, last: &FormKey) -> Result<(), StoreError> {
        let (name, deadline) = (to_json(&("forms", last.owner())), Instant::now() + LEASE);
        while !self.store().try_increment(&name, 1, LEASE, self.store().now())?
            && self.forms(&[*last])?[0].is_none()
            && Instant::now() < deadline
        {
            std::thread::sleep(LEASE_POLL);
        }
        Ok(())
    }

    /// Stores a result's first form, and returns it. If a parallel request was quicker, its form stands.
    pub fn put_form(self, key: &FormKey, new: &NewForm) -> Result<Form, StoreError> {
        let form = self.put_first(&key.shared, new)?;
        if !key.needs_own && key.owns(&form) { Ok(form) } else { self.put_first(&key.own, new) }
    }

    /// Whether a form that does not name the conversation of `key` is still that conversation's.
    fn inherits(self, key: &FormKey, form: &Form, claim: Option<Form>) -> Result<bool, StoreError> {
        if form.owner.is_some() {
            // A client that trims or compacts its history changes the conversation's hash.
            return Ok(key.position.is_answered && key.position.is_unique);
        }
        // A form without an owner went to every conversation that had the result. As a new result, it
        // goes only to the first that asks, which may be retrying across the upgrade.
        let mine = NewForm { owner: key.owner(), ..NewForm::default() };
        let claim = claim.map_or_else(|| self.put_first(&key.claim(), &mine), Ok);
        if key.position.is_answered {
            return Ok(true);
        }
        Ok(key.owns(&claim?))
    }

    /// A form that was stored under the result's earlier fingerprint. None of those has an owner.
    fn earlier_form(self, key: &FormKey) -> Result<Option<Form>, StoreError> {
        let form = self.load(key.earlier.into_iter())?.pop().flatten();
        // The result's text has changed with its fingerprint, so an expired one cannot be restored.
        Ok(form.filter(|form| form.owner.is_none()).map(Form::without_result))
    }

    fn load(self, keys: impl Iterator<Item = [u8; 32]>) -> Result<Vec<Option<Form>>, StoreError> {
        let keys: Vec<_> = keys.collect();
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let parse = |stored: StoredForm| Form::parse(stored.form, stored.is_orphan);
        let forms = self.store().forms(&keys, self.store().now())?;
        forms.into_iter().map(|stored| stored.map(parse).transpose()).collect()
    }

    /// The form under `key`, which is `new` unless there was one.
    fn put_first(self, key: &[u8; 32], new: &NewForm) -> Result<Form, StoreError> {
        let (json, result) = (to_json(new), new.stored.as_ref().map(CommittedResult::id));
        let earlier = self.store().put_form(key, &json, result, self.store().now())?;
        Form::parse(earlier.unwrap_or(json), false)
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
            log_failure("restore a result", self.put(*token, &payload, record, cursor, None));
        }
    }
}
