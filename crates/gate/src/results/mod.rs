//! The service that stores cut results, and serves their later pages and their first forms.

mod error;
mod form;
mod forms;
mod issued;
mod read;
mod record;

use std::time::Duration;

use sha2::{Digest as _, Sha256};
use weir_policy::Exemption;
use weir_store::{CursorEntry, Payload, ResultId, Store, StoreError};

pub use self::error::ReadError;
pub use self::form::{Form, FormKey, NewForm};
pub use self::read::{ReadRequest, Reader, Reservation};
pub use self::record::CommittedResult;
use self::record::{Directions, Record};
use crate::blocking::Blocking;
use crate::call::Call;
use crate::decision::PagePlan;
use crate::gate::{Gate, today};
use crate::result::{Reply, ResultMeta};
use crate::token::{Secret, Token};
use crate::{log_failure, to_json};

#[derive(Clone, Copy, Debug)]
pub struct Results<'a> {
    gate: &'a Gate,
    io: Blocking,
}

impl Gate {
    pub fn results(&self, io: Blocking) -> Results<'_> {
        Results { gate: self, io }
    }

    /// The live exemptions that cover `call`.
    pub fn exemptions<'a>(&'a self, call: &'a Call) -> impl Iterator<Item = &'a Exemption> {
        self.policy().exemptions(&call.route, call.tool(), call.session.as_deref(), today())
    }
}

impl<'a> Results<'a> {
    /// Uses up one of the exemption's calls, if it counts them. If the store fails, the cap holds.
    pub fn use_exemption(self, exemption: &Exemption) -> bool {
        let Some(calls) = exemption.calls else { return true };
        let key = self.exemption_key(exemption);
        let days_left = today().duration_until(exemption.expires).unsigned_abs();
        let lifetime = days_left + Duration::from_hours(48);
        let counted = self.store().try_increment(&key, calls, lifetime, self.store().now());
        log_failure("count an exemption's calls", counted).unwrap_or(false)
    }

    /// Gives back a call that [`Self::use_exemption`] took.
    pub fn refund_exemption(self, exemption: &Exemption) {
        log_failure("refund an exemption", self.store().decrement(&self.exemption_key(exemption)));
    }

    /// With this key, an edit elsewhere in the policy does not refill the count, and `observe` does
    /// not drain the count of `enforce`.
    fn exemption_key(self, exemption: &Exemption) -> String {
        let (policy, mode) = (self.gate.policy().name(), self.gate.mode());
        to_json(&("exemption", policy, mode, exemption.scope(), exemption))
    }

    /// Stores `text`, and only then gives its first page a token. If the store fails, the page has
    /// none. The result's id is derived from `form`, so that every replica words the page alike,
    /// or else from [`ResultMeta::origin`].
    pub fn commit(
        self,
        call: &Call,
        page: PagePlan,
        text: &Payload,
        meta: &ResultMeta,
        form: Option<&FormKey>,
    ) -> (Reply, Result<CommittedResult, StoreError>) {
        let PagePlan { layout, draft, cap, allowance, losses, remarks, .. } = page;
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
        };
        let cursor = to_json(draft.next());
        let render =
            |token| Reply::render(&draft, token, &record.notice(&meta.continue_via, &remarks));
        let seed = form.map(|key| key.own).or_else(|| {
            let origin = to_json(&(meta.origin?.to_string(), record.digest));
            Some(Sha256::new().chain_update(origin).chain_update(&**text).finalize().into())
        });
        let issued = self.secret().and_then(|secret| {
            let id = seed.map_or_else(|| ResultId(rand::random()), |seed| secret.derive(&seed));
            let token = secret.issue(id, &record.digest, &cursor);
            let reply = render(Some(token));
            let page = issued::fingerprint(&reply, meta.shown);
            self.gate.record_issuer(self.io)?;
            self.put(token, text, &record, &cursor, page.as_deref())?;
            Ok((reply, token))
        });
        let (reply, issued) = match issued {
            Ok((reply, token)) => (reply, Ok(token)),
            Err(error) => {
                tracing::error!(%error, "cannot store a result");
                (render(None), Err(error))
            }
        };
        let as_text = self.gate.policy().terms(&call.route, call.tool()).view.reads_as_text();
        let size = text.len();
        (reply, issued.map(|token| CommittedResult { token, cursor, record, size, as_text }))
    }

    fn put(
        self,
        token: Token,
        text: &Payload,
        record: &Record,
        cursor: &str,
        page: Option<&str>,
    ) -> Result<(), StoreError> {
        let bookmark = CursorEntry { key: token.cursor_key(), cursor, page };
        self.store().put(token.result(), text, &to_json(record), bookmark, self.store().now())
    }

    fn store(self) -> &'a Store {
        self.gate.store(self.io)
    }

    fn secret(self) -> Result<&'a Secret, StoreError> {
        self.gate.signer(self.io).key()
    }
}
