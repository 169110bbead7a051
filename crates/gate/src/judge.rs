//! Carries a decision out: stores the result, finishes its page and writes the receipt.

use std::time::{Instant, SystemTime};

use serde::{Deserialize, Serialize};
use weir_cut::Draft;
use weir_store::{Bookmark, Payload, ResultId, StoreError};

use crate::capture::{Capture, Sample};
use crate::decision::{Decision, Reason};
use crate::gate::Gate;
use crate::intake::Intake;
use crate::record::{Record, to_json};
use crate::result::{About, Packaging, Reply, Verdict};
use crate::result_events::{Amount, Continuation, Outcome};
use crate::ticket::Ticket;
use crate::token::{Secret, Token};

/// A result whose fate is decided.
#[derive(Debug)]
pub struct Weighed {
    pub(crate) ticket: Ticket,
    pub(crate) original: Option<Payload>,
    pub(crate) is_whole: bool,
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

/// What `enforce` sends, or would.
pub(crate) struct Made {
    pub(crate) reply: Option<Reply>,
    items: Option<usize>,
    pub(crate) keep_media: bool,
    pub(crate) stored: Option<Stored>,
}

/// All that it takes, besides the text, to store a result again.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub(crate) token: String,
    pub(crate) cursor: String,
    pub(crate) record: Record,
    pub(crate) size: usize,
    pub(crate) as_text: bool,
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
        self.ticket.changes_session()
            || self.sample().is_some()
            || (self.ticket.enforces() && matches!(self.plan, Plan::Page(_)))
    }

    /// Stores the result if it is cut, and writes the receipt.
    pub fn conclude(mut self) -> Verdict {
        let made = self.make(|_| ResultId(rand::random()));
        self.settle(made)
    }

    /// The result as a case, if the capture wants it.
    fn sample(&self) -> Option<(&Capture, Sample<'_>)> {
        let (capture, body) = (self.ticket.gate.capture.as_deref()?, self.original.as_deref()?);
        let sample = Sample {
            call: self.ticket.call(),
            provenance: self.ticket.provenance.as_deref()?,
            body,
            is_over: self.outcome.decision == Decision::Cut
                || self.ticket.is_over_cap(body.len() as u64),
            failed: self.about.failed,
        };
        (self.is_whole && self.outcome.reason != Reason::IssuedPage && capture.wants(&sample))
            .then_some((capture, sample))
    }

    /// Carries out the plan. A result that is stored gets the identity that `name` gives it.
    pub(crate) fn make(&mut self, name: impl FnOnce(&Secret) -> ResultId) -> Made {
        let paging = match std::mem::replace(&mut self.plan, Plan::Pass) {
            Plan::Pass => return Made { reply: None, items: None, keep_media: true, stored: None },
            Plan::Withhold(notice) => {
                return Made { reply: Some(notice), items: None, keep_media: false, stored: None };
            }
            Plan::Page(paging) => paging,
        };
        let Paging { converted, record, draft, remarks, keep_media } = *paging;
        let text = converted.as_ref().or(self.original.as_ref()).filter(|_| self.ticket.enforces());
        let cursor = to_json(draft.next());
        let issued = text.and_then(|text| {
            let stored = store(&self.ticket.gate, name, text, &record, &cursor);
            stored.inspect_err(|error| tracing::error!(%error, "cannot store a result")).ok()
        });
        self.outcome.continuation = Some(Continuation::to(issued.map(|token| token.result())));

        let token = if self.ticket.enforces() { issued } else { Some(Token::BLANK) };
        let reply = Reply::new(&draft, token, &self.about.continue_via, &record, &remarks);
        let as_text = self.ticket.reads_as_text();
        let stored = issued.zip(text).map(|(token, text)| Stored {
            token: token.to_string(),
            cursor,
            record,
            size: text.len(),
            as_text,
        });
        Made { reply: Some(reply), items: draft.items(), keep_media, stored }
    }

    pub(crate) fn settle(self, Made { reply, items, keep_media, .. }: Made) -> Verdict {
        if let Some((capture, sample)) = self.sample() {
            capture.keep(&sample);
        }
        let Self { mut ticket, original, about, mut outcome, started, .. } = self;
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
    name: impl FnOnce(&Secret) -> ResultId,
    text: &Payload,
    record: &Record,
    cursor: &str,
) -> Result<Token, StoreError> {
    let secret = gate.signer.key()?;
    let token = secret.issue(name(secret), &record.digest, cursor);
    let bookmark = Bookmark { key: token.bookmark(), cursor };
    gate.record_issuer()?;
    gate.store.put(token.result(), text, &to_json(record), bookmark, SystemTime::now())?;
    Ok(token)
}
