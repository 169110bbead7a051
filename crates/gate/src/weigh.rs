//! Decides what becomes of a result, without touching the store.

use std::time::Instant;

use sha2::{Digest as _, Sha256};
use weir_cut::{Charset, Content, Cutter, Draft, Format, Layout, LayoutOptions, Page};
use weir_policy::{Allowance, Cap, Mode, Terms, ViewName};
use weir_session::Level;
use weir_store::Payload;

use crate::decision::Reason;
use crate::intake::{Intake, Received, Shortfall};
use crate::judge::{Paging, Plan, Weighed};
use crate::receipt::Seam;
use crate::record::Record;
use crate::result::{About, Packaging, Reply};
use crate::result_events::{Amount, Outcome};
use crate::ticket::Ticket;

/// The largest result that is weighed on an async thread.
const QUICK: u64 = 64 * 1024;

impl Ticket {
    /// Whether [`Self::weigh`] is sure to be brief.
    pub fn is_quick(&self, intake: &Intake) -> bool {
        intake.size() <= QUICK
    }

    /// Finds out what the policy asks for, and cuts the page if there is to be one.
    pub fn weigh(self, intake: Intake, about: About) -> Weighed {
        let started = Instant::now();
        let received = intake.finish();
        let (outcome, plan) =
            match received.payload.as_ref().filter(|_| self.gate.mode != Mode::Off) {
                None => {
                    (Outcome::new(Reason::ModeOff).of(Amount::new(received.size, None)), Plan::Pass)
                }
                Some(payload) => {
                    let scale = Scale {
                        ticket: &self,
                        terms: self.terms(),
                        received: &received,
                        about: &about,
                    };
                    let (outcome, plan) = scale.weigh(payload);
                    (
                        Outcome {
                            result_sha256: Some(hex::encode(Sha256::digest(payload))),
                            failed: about.failed,
                            ..outcome
                        },
                        plan,
                    )
                }
            };
        let is_whole = received.shortfall.is_none();
        Weighed {
            ticket: self,
            is_whole,
            original: received.payload,
            about,
            outcome,
            plan,
            started,
        }
    }
}

struct Scale<'a> {
    ticket: &'a Ticket,
    terms: Terms<'a>,
    received: &'a Received,
    about: &'a About,
}

/// A result as UTF-8.
struct Decoded {
    /// None if it came that way.
    converted: Option<Payload>,
    /// What the stored text lacks, in words.
    losses: Vec<String>,
    /// How much of it has gone out already.
    sent: Option<usize>,
}

impl Scale<'_> {
    fn weigh(&self, payload: &Payload) -> (Outcome, Plan) {
        let Terms { ceiling, media, .. } = self.terms;
        if self.ticket.is_exempt() {
            let size = if self.media_bytes() > ceiling.max(media) {
                self.media_bytes()
            } else {
                self.size()
            };
            return self.indivisible(
                "result",
                size,
                ceiling,
                Reason::Exemption,
                Reason::OverCeiling,
            );
        }
        let (content, sent) = match &self.about.packaging {
            Packaging::Body { charset } => (Content::sniff(payload, charset.as_deref()), None),
            Packaging::Stream { sent, .. } => (Content::sniff(payload, Some("utf-8")), Some(*sent)),
            Packaging::Parts { .. } => (Content::Utf8, None),
        };
        let losses = self
            .received
            .shortfall
            .map(|shortfall| incomplete(shortfall, payload.len()))
            .into_iter()
            .collect();
        let decoded = Decoded { converted: None, losses, sent };
        match content {
            Content::Utf8 => self.text(payload, decoded),
            Content::Encoded(charset) => {
                self.text(payload, self.convert(payload, charset, decoded))
            }
            Content::Media(kind) => self.indivisible(
                &format!("{kind} result"),
                self.size(),
                media,
                Reason::Media,
                Reason::OverMedia,
            ),
        }
    }

    /// The most that a model could be shown of the result as it came.
    fn size(&self) -> u64 {
        match &self.about.packaging {
            Packaging::Parts { readable, structured, .. } => *structured.max(readable) as u64,
            _ => self.received.size,
        }
    }

    fn media_bytes(&self) -> u64 {
        if let Packaging::Parts { media, .. } = self.about.packaging { media as u64 } else { 0 }
    }

    /// Passes the result whole or not at all.
    fn indivisible(
        &self,
        what: &str,
        size: u64,
        limit: u64,
        within: Reason,
        over: Reason,
    ) -> (Outcome, Plan) {
        let why = match self.received.shortfall {
            Some(_) => Some(format!("it is over {size} bytes, and Weir stopped reading")),
            None => {
                (size > limit).then(|| format!("its {size} bytes are over the limit of {limit}"))
            }
        };
        let mut outcome =
            Outcome::new(if why.is_some() { over } else { within }).of(Amount::new(size, None));
        outcome.cap = Some(Amount::new(limit, None));
        let Some(why) = why else { return (outcome, Plan::Pass) };
        let body = format!(
            "[weir: This {what} was withheld: {why}. It is only ever sent whole. \
             The tool did run; do not repeat the call, but ask for something smaller.]"
        );
        let page = Page { body, format: Format::Text, detached_notice: None };
        (outcome, Plan::Withhold(Reply { page, token: None, more: false }))
    }

    fn convert(
        &self,
        payload: &[u8],
        charset: Charset,
        Decoded { mut losses, sent, .. }: Decoded,
    ) -> Decoded {
        let mut spool = self.ticket.gate.spool();
        let converted = charset.convert(payload, &mut spool);
        let (text, complete) = spool.finish();
        if !complete {
            losses = vec![incomplete(Shortfall::Disk, text.len())];
        }
        if converted.is_ok_and(|lossless| !lossless) {
            losses.push("Invalid bytes were replaced.".to_owned());
        }
        let sent = sent.map(|sent| {
            let mut start = Vec::new();
            let _ = charset.convert(&payload[..sent], &mut start);
            start.len()
        });
        Decoded { converted: Some(text), losses, sent }
    }

    fn text(
        &self,
        payload: &[u8],
        Decoded { converted, losses, sent }: Decoded,
    ) -> (Outcome, Plan) {
        let Terms { initial: cap, media, view, items_at, .. } = self.terms;
        let text = converted.as_deref().unwrap_or(payload);
        let reading = LayoutOptions {
            as_text: view != ViewName::Auto || sent.is_some(),
            items_at,
            page_bytes: usize::try_from(cap.bytes).unwrap_or(usize::MAX),
            paginated: self.about.paginated,
        };
        let outline = Layout::survey(text, &reading);
        let (copy, is_protocol_error) = match &self.about.packaging {
            Packaging::Parts { small_copy, is_protocol_error, .. } => {
                (small_copy.as_deref(), *is_protocol_error)
            }
            _ => (None, false),
        };
        let items =
            outline.items().max(copy.and_then(|copy| Layout::survey(copy, &reading).items()));
        let items = items.filter(|_| !is_protocol_error).map(|items| items as u64);

        let keep_media = self.media_bytes() <= media;
        let mut remarks = self.ticket.lowering_remarks();
        let reason = match self.received.shortfall {
            Some(Shortfall::Limit) => Reason::OverResultLimit,
            _ if items.is_some_and(|items| items > cap.items) => Reason::OverItems,
            Some(_) => Reason::OverBytes,
            None if self.size() > cap.bytes => Reason::OverBytes,
            None if !keep_media => Reason::OverMedia,
            None if !remarks.is_empty() && !is_protocol_error => Reason::Lowered,
            None => Reason::WithinBudget,
        };
        let reason = if keep_media && reason != Reason::WithinBudget && self.is_issued_page(text) {
            Reason::IssuedPage
        } else {
            reason
        };
        let mut outcome = Outcome::new(reason).of(Amount::new(self.size(), items));
        outcome.cap = Some(Amount::new(cap.bytes, Some(cap.items)));
        if matches!(reason, Reason::WithinBudget | Reason::IssuedPage) {
            return (outcome, Plan::Pass);
        }

        let record = self.record(outline, losses);
        let draft = self.cut(text, &record, sent);
        if reason == Reason::Lowered && !draft.is_whole() {
            // It fitted until it needed room for a notice.
            outcome = outcome.because(Reason::OverBytes);
        }
        if !keep_media {
            remarks.push(format!(
                "Its media ({} bytes) was withheld: the limit is {media}.",
                self.media_bytes()
            ));
        }
        remarks.extend(self.ticket.admission.level.and_then(Level::advice).map(str::to_owned));
        remarks.splice(..0, self.about.remark.map(str::to_owned));
        (outcome, Plan::Page(Box::new(Paging { converted, record, draft, remarks, keep_media })))
    }

    /// A runtime sends a page on to the model as a result like any other. No other seam sees one again.
    fn is_issued_page(&self, text: &[u8]) -> bool {
        let limit =
            || self.ticket.gate.issued_page_limit(text, self.ticket.unscaled_terms().initial.bytes);
        self.ticket.call().seam == Seam::Provider
            && limit().is_some_and(|limit| self.size() <= limit)
    }

    fn cut(&self, text: &[u8], record: &Record, sent: Option<usize>) -> Draft {
        let cutter = Cutter::new(text, &record.outline, record.cap);
        let view = match self.terms.view {
            ViewName::Head => ViewName::Head,
            ViewName::Tail => ViewName::Tail,
            ViewName::Auto if !self.about.failed => ViewName::Auto,
            ViewName::Auto | ViewName::Evidence => ViewName::Evidence,
        };
        sent.map_or_else(|| cutter.first(view), |sent| cutter.after(sent))
    }

    fn record(&self, outline: Layout, losses: Vec<String>) -> Record {
        let Terms { initial, continuation, .. } = self.terms;
        let (gate, call) = (&self.ticket.gate, self.ticket.call());
        Record {
            digest: *gate.policy().digest(),
            issuer: gate.regime.issuer.clone(),
            seam: call.seam,
            route: call.route.clone(),
            tool: call.tool.clone(),
            caller: call.caller.clone(),
            cap: Cap { bytes: initial.bytes, items: initial.items },
            allowance: Allowance {
                bytes: continuation.bytes,
                items: continuation.items,
                pages: continuation.pages,
            },
            outline,
            detached: self.about.detached,
            losses,
        }
    }
}

fn incomplete(shortfall: Shortfall, kept: usize) -> String {
    let cause = match shortfall {
        Shortfall::Limit => "its size limit",
        Shortfall::Disk => "out of storage",
        Shortfall::Time => "the stream had not ended",
    };
    format!("Incomplete: Weir stopped reading at {kept} bytes ({cause}).")
}
