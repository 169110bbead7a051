//! Keeps each result of a conversation's history in the form that it first had.
//!
//! A provider's prompt cache and its signed reasoning both break if one byte of history changes.

use std::time::{Duration, Instant};

use weir_store::{FormEntry, StoreError, StoredForm};

use super::Results;
use super::form::{Form, FormKey, NewForm};
use super::record::CommittedResult;
use crate::to_json;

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

    /// Stores first forms, and returns them. Where a parallel request was quicker, its form stands.
    pub fn put_forms(self, new: &[(FormKey, NewForm)]) -> Result<Vec<Form>, StoreError> {
        let mut forms = self.put_first(new.iter().map(|(key, form)| (key.shared, form)))?;
        let needs_own =
            |&index: &usize| new[index].0.needs_own || !new[index].0.owns(&forms[index]);
        let others: Vec<_> = (0..new.len()).filter(needs_own).collect();
        let own = self.put_first(others.iter().map(|&index| (new[index].0.own, &new[index].1)))?;
        for (index, form) in others.into_iter().zip(own) {
            forms[index] = form;
        }
        Ok(forms)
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
        let put = || self.put_first([(key.claim(), &mine)]).map(|mut forms| forms.remove(0));
        let claim = claim.map_or_else(put, Ok);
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

    /// The form under each key, which is the new one unless the key had one.
    fn put_first<'f>(
        self,
        new: impl IntoIterator<Item = ([u8; 32], &'f NewForm)>,
    ) -> Result<Vec<Form>, StoreError> {
        let encode = |(key, form): (_, &NewForm)| {
            (key, to_json(form), form.stored.as_ref().map(CommittedResult::id))
        };
        let new: Vec<_> = new.into_iter().map(encode).collect();
        if new.is_empty() {
            return Ok(Vec::new());
        }
        let entries = new.iter().map(|&(key, ref form, result)| FormEntry { key, form, result });
        let stored = self.store().put_forms(&entries.collect::<Vec<_>>(), self.store().now())?;
        stored.into_iter().map(|json| Form::parse(json, false)).collect()
    }
}
