//! Gives cut results their tokens, and stores them.

use weir_hash::Sha256;
use weir_store::{CursorEntry, Payload, ResultEntry, ResultId, StoreError};

use super::form::{Form, FormKey};
use super::record::{CommittedResult, Directions, Record};
use super::{Results, issued};
use crate::call::Call;
use crate::decision::PagePlan;
use crate::result::{Reply, ResultMeta};
use crate::{log_failure, to_json};

/// A cut result whose page has a token. The page must not be sent until the result is stored.
#[derive(Debug)]
pub struct PendingResult {
    pub result: CommittedResult,
    /// The fingerprint of the page.
    page: Option<String>,
}

/// What is left of the store for the results of one request, which must not evict each other.
#[derive(Debug)]
pub struct StoreQuota(u64);

impl StoreQuota {
    fn take(&mut self, size: usize) -> Result<(), StoreError> {
        self.0 = self.0.checked_sub(size as u64).ok_or(StoreError::TooLarge(size as u64))?;
        Ok(())
    }
}

impl Results<'_> {
    /// The whole store, less the results that `forms` refer to.
    pub fn quota<'f>(self, forms: impl IntoIterator<Item = &'f Form>) -> StoreQuota {
        let sizes = forms.into_iter().filter_map(|form| Some(form.stored.as_ref()?.size as u64));
        StoreQuota(self.store().retention().bytes.saturating_sub(sizes.sum()))
    }

    /// Stores `text`, and only then gives its first page a token. If the store fails, the page has none.
    pub fn commit(
        self,
        call: &Call,
        page: PagePlan,
        text: &Payload,
        meta: &ResultMeta,
    ) -> (Reply, Result<ResultId, StoreError>) {
        self.issue(call, page, text, meta, None, |pending| {
            self.put(&[(&pending, text)], &[]).map(|()| pending.result.id())
        })
    }

    /// Gives the first page of `text` a token, if `quota` allows, and leaves the result for
    /// [`Self::commit_turn`] to store.
    pub fn stage(
        self,
        call: &Call,
        page: PagePlan,
        text: &Payload,
        meta: &ResultMeta,
        (form, quota): (&FormKey, &mut StoreQuota),
    ) -> (Reply, Result<PendingResult, StoreError>) {
        self.issue(call, page, text, meta, Some(form), |pending| {
            quota.take(text.len()).map(|()| pending)
        })
    }

    /// Stores the `new` results of a request. Of the results behind the forms in its `history`, the latest
    /// that fit the store beside those are kept, and stored again if they have expired, so that their
    /// tokens read on. `text` gives the result at an index of `history`, as text if it is asked to.
    pub fn commit_turn(
        self,
        new: &[(&PendingResult, &Payload)],
        history: &[Option<&Form>],
        text: impl Fn(usize, bool) -> String,
    ) -> Result<(), StoreError> {
        let added: usize = new.iter().map(|(_, text)| text.len()).sum();
        let mut quota = StoreQuota(self.store().retention().bytes.saturating_sub(added as u64));
        let (mut keep, mut restored) = (Vec::new(), Vec::new());
        let results = history.iter().enumerate().rev().filter_map(|(index, form)| {
            let (form, digest) = ((*form)?, self.gate.policy().digest());
            let result = form.stored.as_ref().filter(|it| it.record.digest == *digest)?;
            Some((index, result, form.has_expired))
        });
        for (index, result, has_expired) in results {
            if quota.take(result.size).is_ok() {
                keep.push(result.id());
                let text = has_expired.then(|| text(index, result.as_text));
                restored.extend(text.and_then(|text| self.restore(result, text)));
            }
        }
        keep.extend(new.iter().map(|(pending, _)| pending.result.id()));
        // The oldest goes in first, so that it is also the first to be evicted.
        let restored: Vec<_> =
            restored.iter().rev().map(|(pending, text)| (pending, text)).collect();
        log_failure("restore a result", self.put(&restored, &keep));
        self.put(new, &keep)
    }

    fn restore(self, result: &CommittedResult, text: String) -> Option<(PendingResult, Payload)> {
        let mut text = Some(text.into_bytes()).filter(|text| text.len() >= result.size)?;
        text.truncate(result.size);
        let (text, _) = self.gate.spool().with_buffer(text).finish();
        Some((PendingResult { result: result.clone(), page: None }, text))
    }

    /// The page has a token only if `accept` takes its result. The result's id is derived from `form`, so
    /// that every replica words the page alike, or else from [`ResultMeta::origin`].
    fn issue<T>(
        self,
        call: &Call,
        page: PagePlan,
        text: &Payload,
        meta: &ResultMeta,
        form: Option<&FormKey>,
        accept: impl FnOnce(PendingResult) -> Result<T, StoreError>,
    ) -> (Reply, Result<T, StoreError>) {
        let PagePlan { layout, mut draft, cap, allowance, losses, remarks, ask, .. } = page;
        let record = Record {
            digest: *self.gate.policy().digest(),
            issuer: self.gate.config.issuer.clone(),
            seam: call.seam,
            route: call.route.clone(),
            tool: call.tool.clone(),
            caller: call.caller.clone(),
            cap,
            allowance,
            layout,
            detached: meta.detached,
            losses,
            directions: Directions::of(call.seam, &meta.continue_via),
            policy: ask.as_ref().map(|_| self.gate.policy().name().to_owned()),
            ask,
        };
        if record.suggests_ask(self.gate) {
            draft.suggest_ask();
        }
        let cursor = to_json(draft.next());
        let render =
            |token| Reply::render(&draft, token, &record.notice(&meta.continue_via, &remarks));
        let seed = form.map(|key| key.own).or_else(|| {
            let origin = to_json(&(meta.origin?.to_string(), record.digest));
            Some(Sha256::new().chain_update(origin).chain_update(&**text).finalize())
        });
        let as_text = self.gate.policy().terms(&call.route, call.tool()).view.reads_as_text();
        let issued = self.secret().and_then(|secret| {
            let id = seed.map_or_else(|| ResultId(rand::random()), |seed| secret.derive(&seed));
            let token = secret.issue(id, &record.digest, &cursor);
            let reply = render(Some(token));
            let page = issued::fingerprint(&reply, meta.shown);
            let result = CommittedResult {
                token,
                cursor,
                record: record.clone(),
                size: text.len(),
                as_text,
            };
            Ok((reply, accept(PendingResult { result, page })?))
        });
        match issued {
            Ok((reply, accepted)) => (reply, Ok(accepted)),
            Err(error) => {
                tracing::error!(%error, "cannot store a result");
                (render(None), Err(error))
            }
        }
    }

    fn put(
        self,
        results: &[(&PendingResult, &Payload)],
        keep: &[ResultId],
    ) -> Result<(), StoreError> {
        if results.is_empty() {
            return Ok(());
        }
        self.gate.record_issuer(self.io)?;
        let records: Vec<_> = results.iter().map(|(it, _)| to_json(&it.result.record)).collect();
        let entries = results.iter().zip(&records).map(
            |(&(PendingResult { result, page }, text), record)| {
                let (key, cursor) = (result.token.cursor_key(), &*result.cursor);
                let next_cursor = CursorEntry { key, cursor, page: page.as_deref() };
                ResultEntry { id: result.id(), payload: text, record, next_cursor }
            },
        );
        self.store().put(&entries.collect::<Vec<_>>(), keep, self.store().now())
    }
}
