//! Serves later pages, and charges them to their result's allowance.

use std::time::SystemTime;

use sha2::{Digest as _, Sha256};
use weir_cut::{BadQuery, ContinueVia, Cursor, Cutter, Query};
use weir_policy::{Allowance, Cap};
use weir_store::{Bookmark, Charge, Charged, Found};

use crate::gate::Gate;
use crate::receipt::{Event, ReceiptId, Seam};
use crate::record::{Record, to_json};
use crate::refusal::ReadError;
use crate::result::Reply;
use crate::result_events::{Amount, Continuation, ContinuationEvent};
use crate::token::Token;

/// Who presents a token.
#[derive(Clone, Copy, Debug)]
pub enum Reader<'a> {
    /// A client of this gate, under its policy.
    Client {
        /// Its name, where callers are told apart.
        caller: Option<&'a str>,
    },
    /// Someone who can open the state directory, and so needs no secret.
    Local {
        /// They named this gate's policy. Otherwise the token's own applies.
        named_policy: bool,
    },
}

/// A request for a page.
#[derive(Clone, Debug)]
pub struct Read<'a> {
    /// Where it arrived.
    pub seam: Seam,
    /// Who made it.
    pub reader: Reader<'a>,
    /// The token as presented.
    pub token: &'a str,
    /// The query, or why the seam could not make one out.
    pub query: Result<Query, BadQuery>,
    /// How the reader can continue.
    pub continue_via: ContinueVia,
}

/// What a read came to.
#[derive(Debug)]
pub struct Answer {
    /// The id of its receipt.
    pub receipt: ReceiptId,
    /// The page, or why there is none.
    pub reply: Result<Reply, ReadError>,
}

impl Gate {
    /// Answers a token in any mode, so that a rollback strands no reader. Waits for the disk.
    pub fn read(&self, read: &Read<'_>) -> Answer {
        let mut event = ContinuationEvent::new(read.seam);
        let reply = loop {
            match self.attempt(read, &mut event) {
                Ok(None) => {}
                Ok(Some(reply)) => break Ok(reply),
                Err(refusal) => break Err(refusal),
            }
        };
        event.outcome = reply.as_ref().map_or_else(ReadError::code, |_| "ok");
        let receipt = ReceiptId::random();
        self.record(receipt, &Event::Continuation(event));
        Answer { receipt, reply }
    }

    /// Cuts a page and pays for it. Gives none if another reader got in between, which cannot go on
    /// for ever because each time that reader has spent some of a finite allowance.
    fn attempt(
        &self,
        read: &Read<'_>,
        event: &mut ContinuationEvent,
    ) -> Result<Option<Reply>, ReadError> {
        let token = Token::parse(read.token.trim()).ok_or(ReadError::InvalidToken)?;
        let query = read.query.as_ref();
        let request = Sha256::new()
            .chain_update(token.bookmark())
            .chain_update(to_json(&query.ok()))
            .finalize();
        let (found, record) = self.open(&token, &request, read)?;
        event.about(&record, Continuation::to(Some(token.result())));
        let query = query.map_err(BadQuery::clone)?;
        event.query = query.parts().map(|(name, _)| name).collect();

        let cursor: Cursor =
            serde_json::from_str(&found.cursor).map_err(ReadError::store_failed)?;
        let limit = record.limit(cursor.is_query() || !query.is_empty());
        let grant = found
            .grant
            .unwrap_or_else(|| affordable(record.cap, limit.saturating_sub(found.spent)));
        let cutter = Cutter::new(&found.payload, &record.outline, grant);
        let draft = if query.is_empty() { cutter.resume(&cursor) } else { cutter.answer(query)? };

        let next = to_json(draft.next());
        let key = self.signer.key().map_err(ReadError::store_failed)?;
        let next_token = key.issue(token.result(), &record.digest, &next);
        let reply = Reply::new(&draft, Some(next_token), &read.continue_via, &record, &[]);
        let delivered = Amount::of_page(&reply.page, &draft);
        let charge = Charge {
            result: token.result(),
            request: &request,
            grant,
            cost: Allowance {
                bytes: delivered.bytes,
                items: delivered.items.unwrap_or(0),
                pages: 1,
            },
            limit,
            bookmark: Bookmark { key: next_token.bookmark(), cursor: &next },
        };
        match self.store.charge(&charge, SystemTime::now()).map_err(ReadError::store_failed)? {
            Charged::Accepted { free, spent } => {
                event.delivered = Some(delivered.with_token_estimate());
                event.charged = !free;
                event.remaining = Some(record.allowance.saturating_sub(spent));
                Ok(Some(reply))
            }
            Charged::Stale => Ok(None),
            Charged::Declined(spent) if spent != found.spent => Ok(None),
            Charged::Declined(spent) => {
                let left = record.allowance.saturating_sub(spent);
                event.remaining = Some(left);
                let query_would_do = limit != record.allowance
                    && left.pages > 0
                    && left.bytes >= weir_policy::MIN_CAP_BYTES;
                Err(if query_would_do { ReadError::PagingSpent } else { ReadError::BudgetSpent })
            }
        }
    }

    /// Finds the token's result, if this reader may have it.
    fn open(
        &self,
        token: &Token,
        request: &[u8],
        &Read { reader, seam, .. }: &Read<'_>,
    ) -> Result<(Found, Record), ReadError> {
        let signed = self.signer.key().map_err(ReadError::store_failed)?.signed(token);
        let is_client = matches!(reader, Reader::Client { .. });
        if is_client && !signed {
            return Err(ReadError::InvalidToken);
        }
        let found = self.store.find(token.result(), token.bookmark(), request, SystemTime::now());
        let absent = match signed {
            false => ReadError::InvalidToken,
            true if is_client && !token.names_policy(self.policy().digest()) => {
                ReadError::PolicyChanged
            }
            true => ReadError::Expired,
        };
        let found = found.map_err(ReadError::store_failed)?.ok_or(absent)?;
        let record: Record =
            serde_json::from_str(&found.record).map_err(ReadError::store_failed)?;

        let issuer_unchanged = || {
            let current =
                self.store.issuer(&record.issuer.name).map_err(ReadError::store_failed)?;
            Ok::<_, ReadError>(
                current.is_none_or(|digest| digest == record.issuer.digest.to_string()),
            )
        };
        // A provider's notice names whichever `read_more` the agent has, and that may be another Weir's.
        let is_referred = seam == Seam::Mcp
            && record.seam == Seam::Provider
            && record.issuer.name != self.regime.issuer.name;
        let in_force = match reader {
            Reader::Client { caller } if caller != record.caller.as_deref() => {
                return Err(ReadError::InvalidToken);
            }
            Reader::Client { .. } if is_referred => issuer_unchanged()?,
            Reader::Client { .. } => record.digest == *self.policy().digest(),
            Reader::Local { named_policy: true } => record.issuer.digest == *self.policy().digest(),
            Reader::Local { named_policy: false } => issuer_unchanged()?,
        };
        if in_force { Ok((found, record)) } else { Err(ReadError::PolicyChanged) }
    }
}

/// A page shrinks to what is left of the allowance, rather than be refused for its full size.
fn affordable(cap: Cap, left: Allowance) -> Cap {
    Cap { bytes: cap.bytes.min(left.bytes), items: cap.items.min(left.items) }
}
