//! Carries a decision out: stores the result, finishes its page and writes the receipt.

use std::time::{Instant, SystemTime};

use weir_cut::Draft;
use weir_store::{Bookmark, Payload, ResultId, StoreError};

use crate::gate::Gate;
use crate::intake::Intake;
use crate::receipt::{Amount, Continuation, Outcome};
use crate::record::{Record, to_json};
use crate::result::{About, Packaging, Reply, Verdict};
use crate::ticket::Ticket;
use crate::token::Token;

/// A result whose fate is decided.
#[derive(Debug)]
pub struct Weighed {
    pub(crate) ticket: Ticket,
    pub(crate) original: Option<Payload>,
    pub(crate) about: About,
    pub(crate) outcome: Outcome,
    pub(crate) plan: Plan,
    pub(crate) started: Instant,
}

#[derive(Debug)]
pub(crate) enum Plan {
    Pass,
    Withhold(Reply),
    Page(Box<Paging>),
}

#[derive(Debug)]
pub(crate) struct Paging {
    /// The text to store, where that is not the original.
    pub(crate) converted: Option<Payload>,
    pub(crate) record: Record,
    pub(crate) draft: Draft,
    pub(crate) remarks: Vec<String>,
    pub(crate) keep_media: bool,
}

impl Ticket {
    /// Weighs a result and concludes, for a seam that may wait for the disk.
    pub fn judge(self, intake: Intake, about: About) -> Verdict {
        self.weigh(intake, about).conclude()
    }
}

impl Weighed {
    /// Whether [`Self::conclude`] waits for the store.
    pub fn needs_store(&self) -> bool {
        self.ticket.enforces() && matches!(self.plan, Plan::Page(_))
    }

    /// Stores the result if it is cut, and writes the receipt.
    pub fn conclude(self) -> Verdict {
        let Self { mut ticket, original, about, mut outcome, plan, started } = self;
        let (reply, items, keep_media) = match plan {
            Plan::Pass => (None, None, true),
            Plan::Withhold(notice) => (Some(notice), None, false),
            Plan::Page(paging) => {
                let text =
                    paging.converted.as_ref().or(original.as_ref()).filter(|_| ticket.enforces());
                let stored = text.and_then(|text| {
                    let stored = store(&ticket.gate, text, &paging);
                    stored
                        .inspect_err(|error| tracing::error!(%error, "cannot store a result"))
                        .ok()
                });
                outcome.continuation = Some(Continuation::to(stored.map(|token| token.result())));
                let token = if ticket.enforces() { stored } else { Some(Token::BLANK) };
                let reply = Reply::new(
                    &paging.draft,
                    token,
                    &about.way_on,
                    &paging.record,
                    &paging.remarks,
                );
                (Some(reply), paging.draft.items(), paging.keep_media)
            }
        };

        if let Some(reply) = &reply {
            let before = if let Packaging::Stream { sent, framing } = about.packaging {
                sent + framing
            } else {
                0
            };
            outcome.effective = Some(Amount::new(
                (before + reply.page.body.len()) as u64,
                items.map(|items| items as u64),
            ));
        }
        let reply = reply.filter(|_| ticket.enforces());
        let delivered = if reply.is_some() { outcome.effective } else { outcome.requested };
        outcome.delivered = delivered.map(Amount::with_token_estimate);
        Verdict { decision: ticket.settle(outcome, started.elapsed()), reply, keep_media, original }
    }
}

fn store(
    gate: &Gate,
    text: &Payload,
    Paging { record, draft, .. }: &Paging,
) -> Result<Token, StoreError> {
    let (id, cursor) = (ResultId(rand::random()), to_json(draft.next()));
    let token = gate.signer.key()?.issue(id, &record.digest, &cursor);
    let bookmark = Bookmark { key: token.bookmark(), cursor: &cursor };
    gate.record_issuer()?;
    gate.store.put(id, text, &to_json(record), bookmark, SystemTime::now())?;
    Ok(token)
}
