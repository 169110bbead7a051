//! The three phases of a read: reserve a share of the allowance, compute the page, commit its cost.
//!
//! A reservation is optimistic. It debits nothing, so a failed or abandoned read costs nothing and
//! parallel reads do not refuse each other. The commit is atomic, and reports a reservation that
//! another reader has overtaken.

use std::time::Duration;

use weir_cut::{BadQuery, ContinueVia, Cursor, Cutter, Draft, Interrupt, Query};
use weir_events::{Continuation, ContinuationEvent, Seam};
use weir_hash::Sha256;
use weir_policy::{Allowance, Cap, MIN_CAP_BYTES};
use weir_store::{Charge, ChargeOutcome, CursorEntry, ResultId, StoredResult};

use super::Results;
use super::error::ReadError;
use super::record::Record;
use crate::result::Reply;
use crate::to_json;
use crate::token::Token;

#[derive(Clone, Debug)]
pub enum Reader {
    /// A client of this gate, under its policy.
    Client { caller: Option<String> },
    /// Someone who can open the state directory, and so needs no secret. Unless they named a policy,
    /// the token's own applies.
    Local { named_policy: bool },
}

/// A request for a later page.
#[derive(Clone, Debug)]
pub struct ReadRequest {
    pub seam: Seam,
    pub reader: Reader,
    pub token: String,
    /// The query, or why the seam could not parse one.
    pub query: Result<Query, BadQuery>,
    pub continue_via: ContinueVia,
}

/// A stored result, and the size of page that its allowance has room for.
#[derive(Debug)]
pub struct Reservation {
    pub(super) result: ResultId,
    /// Identifies the request, so that the store knows a repeat.
    request_key: [u8; 32],
    pub(super) found: StoredResult,
    pub(super) record: Record,
    cursor: Cursor,
    pub(super) query: Query,
    continue_via: ContinueVia,
    pub(super) cap: Cap,
    limit: Allowance,
}

impl Results<'_> {
    /// Checks the token, finds its result and sizes the page, or refuses before any work.
    /// `event` learns whose result it is.
    pub fn reserve(
        self,
        request: &ReadRequest,
        event: &mut ContinuationEvent,
    ) -> Result<Reservation, ReadError> {
        let token = Token::parse(request.token.trim()).ok_or(ReadError::InvalidToken)?;
        let query = request.query.as_ref();
        let hash =
            Sha256::new().chain_update(token.cursor_key()).chain_update(to_json(&query.ok()));
        let request_key: [u8; 32] = hash.finalize();
        let (found, record) = self.open(&token, &request_key, request)?;
        event.route = Some(record.route.clone());
        event.tool = Some(record.tool.clone());
        event.caller.clone_from(&record.caller);
        event.continuation = Some(Continuation::to(Some(token.result())));
        event.issued_under = Some(record.digest);
        let query = query.map_err(BadQuery::clone)?;
        event.query = query.parts().map(|(name, _)| name).collect();

        let cursor: Cursor =
            serde_json::from_str(&found.cursor).map_err(ReadError::store_failed)?;
        let is_query = cursor.is_query() || !query.is_empty();
        let limit = record.limit(is_query);
        // A page shrinks to what is left, and a repeated request gets the size that it had before.
        let left = limit.saturating_sub(found.spent);
        let cap = found.cap.unwrap_or(Cap {
            bytes: record.cap.bytes.min(left.bytes),
            items: record.cap.items.min(left.items),
        });
        // A query may be costly, so it does not run on the chance that its page fits in a remnant.
        let cutter = Cutter::new(&found.payload, &record.layout, cap);
        let lists_items =
            || found.payload.unless_damaged(|| cutter.lists_items(&cursor, query)) == Some(true);
        let lacks_room = || left.bytes < MIN_CAP_BYTES || (left.items == 0 && lists_items());
        if found.cap.is_none() && (left.pages == 0 || (is_query && lacks_room())) {
            return Err(spent_error(&record, limit, found.spent, event));
        }
        let (result, continue_via) = (token.result(), record.continue_via(&request.continue_via));
        Ok(Reservation {
            result,
            request_key,
            found,
            record,
            cursor,
            query: query.clone(),
            continue_via,
            cap,
            limit,
        })
    }

    /// How long a result is kept after its last read.
    pub fn ttl(self) -> Duration {
        self.store().retention().ttl
    }

    /// Whether the request's token still leads to a result that its reader may have.
    pub fn is_live(self, request: &ReadRequest) -> bool {
        let token = Token::parse(request.token.trim());
        token.is_some_and(|token| self.open(&token, &[], request).is_ok())
    }

    /// Charges a page to the allowance, and gives it its token. `None` means that another reader got
    /// in between, and the read must start again.
    pub fn commit_read(
        self,
        reservation: &Reservation,
        mut draft: Draft,
        event: &mut ContinuationEvent,
    ) -> Result<Option<Reply>, ReadError> {
        let &Reservation { result, ref record, cap, limit, ref continue_via, .. } = reservation;
        if record.suggests_ask(self.gate) {
            draft.suggest_ask();
        }
        let next = to_json(draft.next());
        let token =
            self.secret().map_err(ReadError::store_failed)?.issue(result, &record.digest, &next);
        let reply = Reply::render(&draft, Some(token), &record.notice(continue_via, &[]));
        let amount = reply.amount();
        let page = super::issued::fingerprint(&reply, 0);
        let charge = Charge {
            result,
            request: &reservation.request_key,
            cap,
            cost: Allowance { bytes: amount.bytes, items: amount.items.unwrap_or(0), pages: 1 },
            limit,
            next_cursor: CursorEntry {
                key: token.cursor_key(),
                cursor: &next,
                page: page.as_deref(),
            },
        };
        match self.store().charge(&charge, self.store().now()).map_err(ReadError::store_failed)? {
            ChargeOutcome::Accepted { free, spent } => {
                event.delivered = Some(amount.with_token_estimate());
                event.charged = !free;
                event.remaining = Some(record.allowance.saturating_sub(spent));
                Ok(Some(reply))
            }
            ChargeOutcome::Stale => Ok(None),
            ChargeOutcome::Declined(spent) if spent != reservation.found.spent => Ok(None),
            ChargeOutcome::Declined(spent) => Err(spent_error(record, limit, spent, event)),
        }
    }

    /// Finds the token's result, if this reader may have it.
    fn open(
        self,
        token: &Token,
        request_key: &[u8],
        ReadRequest { reader, seam, .. }: &ReadRequest,
    ) -> Result<(StoredResult, Record), ReadError> {
        let (store, digest) = (self.store(), self.gate.policy().digest());
        let signed = self.secret().map_err(ReadError::store_failed)?.signed(token);
        let is_client = matches!(reader, Reader::Client { .. });
        if is_client && !signed {
            return Err(ReadError::InvalidToken);
        }
        let found = store.find(token.result(), token.cursor_key(), request_key, self.store().now());
        let found = found.map_err(ReadError::store_failed)?.ok_or(match signed {
            false => ReadError::InvalidToken,
            true if is_client && !token.names_policy(digest) => ReadError::PolicyChanged,
            true => ReadError::Expired,
        })?;
        let record: Record =
            serde_json::from_str(&found.record).map_err(ReadError::store_failed)?;

        let issuer_is_unchanged = || {
            let current = store.issuer(&record.issuer.name).map_err(ReadError::store_failed)?;
            Ok::<_, ReadError>(current.is_none_or(|now| now == record.issuer.digest.to_string()))
        };
        // A provider's notice names whichever `read_more` the agent has, and that may be another Weir's.
        let is_referred = *seam == Seam::Mcp
            && record.seam == Seam::Provider
            && record.issuer.name != self.gate.config.issuer.name;
        let is_in_force = match reader {
            Reader::Client { caller } if *caller != record.caller => {
                return Err(ReadError::InvalidToken);
            }
            Reader::Client { .. } if is_referred => issuer_is_unchanged()?,
            Reader::Client { .. } => record.digest == *digest,
            Reader::Local { named_policy: true } => record.issuer.digest == *digest,
            Reader::Local { named_policy: false } => issuer_is_unchanged()?,
        };
        if is_in_force { Ok((found, record)) } else { Err(ReadError::PolicyChanged) }
    }
}

fn spent_error(
    record: &Record,
    limit: Allowance,
    spent: Allowance,
    event: &mut ContinuationEvent,
) -> ReadError {
    let left = *event.remaining.insert(record.allowance.saturating_sub(spent));
    let can_query = limit != record.allowance && left.pages > 0 && left.bytes >= MIN_CAP_BYTES;
    if can_query { ReadError::PagingSpent } else { ReadError::BudgetSpent }
}

impl Reservation {
    pub fn result(&self) -> ResultId {
        self.result
    }

    /// Whether the page belongs to the answer of a query, which may be costly to compute.
    pub fn is_query(&self) -> bool {
        self.cursor.is_query() || !self.query.is_empty()
    }

    /// Whether the page is for [`Results::ask`] to make.
    pub fn is_ask(&self) -> bool {
        self.query.ask.is_some()
    }

    /// How long an `ask` about the result may take.
    pub fn ask_timeout(&self) -> Option<Duration> {
        self.record.ask.as_ref().map(|terms| terms.extraction.timeout)
    }

    /// Cuts the page, unless `interrupt` is set meanwhile. This makes no call to the store.
    pub fn compute(&self, interrupt: &Interrupt) -> Option<Result<Draft, ReadError>> {
        let cutter = Cutter::new(&self.found.payload, &self.record.layout, self.cap);
        let cut = || cutter.read(&self.cursor, &self.query, interrupt);
        let Some(draft) = self.found.payload.unless_damaged(cut) else {
            return Some(Err(ReadError::Expired));
        };
        Some(draft?.map_err(ReadError::from))
    }
}
