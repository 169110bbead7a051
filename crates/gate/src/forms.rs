//! Results that are sent again and again, as part of a conversation's history.
//!
//! Whatever form such a result first had, it keeps: a provider's prompt cache and its signed reasoning
//! both break if one byte of history changes.

use std::time::SystemTime;

use sha2::{Digest, Sha256};
use weir_store::{Bookmark, StoreError};

use crate::decision::Reason;
use crate::form::{Draft, Form};
use crate::gate::Gate;
use crate::intake::Intake;
use crate::record::{Record, to_json};
use crate::result::About;
use crate::ticket::Ticket;
use crate::token::Token;

/// What a runtime may add around a page before it sends that on as a result.
const WRAPPING: u64 = 1024;

/// Tells one result from all others, in every request that repeats it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Identity([u8; 32]);

impl Identity {
    /// That of a caller's result with this `fingerprint` of its call and its content.
    pub fn new(caller: Option<&str>, fingerprint: [u8; 32]) -> Self {
        Self(
            Sha256::new()
                .chain_update(fingerprint)
                .chain_update(caller.unwrap_or_default())
                .finalize()
                .into(),
        )
    }
}

/// Stored forms cannot be read or written, so a history cannot be kept as it was.
#[derive(Debug, thiserror::Error)]
#[error("cannot keep the forms of results: {0}")]
pub struct FormsUnavailable(String);

impl From<StoreError> for FormsUnavailable {
    fn from(error: StoreError) -> Self {
        Self(error.to_string())
    }
}

fn read(json: String, is_orphan: bool) -> Result<Form, FormsUnavailable> {
    Form::read(json, is_orphan).map_err(|error| FormsUnavailable(error.to_string()))
}

impl Gate {
    /// The form of each result that has been sent before. Waits for the disk.
    pub fn forms(&self, results: &[Identity]) -> Result<Vec<Option<Form>>, FormsUnavailable> {
        if results.is_empty() {
            return Ok(Vec::new());
        }
        let keys: Vec<_> = results.iter().map(|identity| identity.0).collect();
        let forms = self.store.forms(&keys, SystemTime::now())?.into_iter();
        forms
            .map(|stored| stored.map(|stored| read(stored.form, stored.is_orphan)).transpose())
            .collect()
    }

    /// Stores the result behind a form again if it has expired, so that the page's token reads on.
    /// `document` gives its text, as [`Ticket::reads_as_text`] first asked for it. Waits for the disk.
    pub fn restore(&self, form: &Form, document: impl FnOnce(bool) -> String) {
        let Some(stored) =
            form.orphan.as_ref().filter(|stored| stored.record.digest == *self.policy().digest())
        else {
            return;
        };
        let Some(token) = Token::parse(&stored.token) else { return };
        let mut text = document(stored.as_text).into_bytes();
        if text.len() < stored.size {
            return;
        }
        text.truncate(stored.size);
        let (payload, _) = self.spool().holding(text).finish();
        let bookmark = Bookmark { key: token.bookmark(), cursor: &stored.cursor };
        if let Err(error) = self.store.put(
            token.result(),
            &payload,
            &to_json(&stored.record),
            bookmark,
            SystemTime::now(),
        ) {
            tracing::error!(%error, "cannot restore a result");
        }
    }

    /// The most that `text` may be, if it is a page that Weir issued. A page whose result is gone is
    /// taken to have had `usual_cap`.
    pub(crate) fn issued_page_limit(&self, text: &[u8], usual_cap: u64) -> Option<u64> {
        const MOST_TRIED: usize = 8;
        let key = self.signer.key().ok()?;
        let mut tokens = Token::find_from_end(text).take(MOST_TRIED);
        let token = tokens.find(|token| key.signed(token))?;
        let record = self.store.record(token.result(), SystemTime::now()).ok().flatten();
        let record = record.and_then(|json| serde_json::from_str::<Record>(&json).ok());
        Some(record.map_or(usual_cap, |record| record.cap.bytes) + WRAPPING)
    }
}

impl Ticket {
    /// Judges a result that has no form yet, and makes the outcome its form for good. If a parallel
    /// request was quicker, that one's form and receipt stand. Waits for the disk.
    pub fn judge_once(
        self,
        identity: Identity,
        intake: Intake,
        about: About,
    ) -> Result<Form, FormsUnavailable> {
        let gate = std::sync::Arc::clone(&self.gate);
        let mut weighed = self.weigh(intake, about);
        // With no stored form to go by, the same secret and policy must still give the same page.
        let mut made = weighed.make(|secret| secret.derive(&identity.0));
        let stored = made.stored.take();
        let result = stored
            .as_ref()
            .and_then(|stored| Token::parse(&stored.token))
            .map(|token| token.result());
        let reply = made.reply.as_ref().filter(|_| weighed.ticket.enforces());
        let page = reply.map(|reply| reply.page.body.as_str());
        let form =
            to_json(&Draft { page, drops_media: page.is_some() && !made.keep_media, stored });

        match gate.store.put_form(&identity.0, &form, result, SystemTime::now()) {
            Ok(None) => {
                weighed.settle(made);
                read(form, false)
            }
            Ok(Some(earlier)) => {
                weighed.ticket.void();
                read(earlier, false)
            }
            Err(error) => {
                weighed.ticket.close(Reason::StoreUnavailable);
                Err(error.into())
            }
        }
    }
}
