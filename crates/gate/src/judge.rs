//! Decides what becomes of a result.

use std::time::{Instant, SystemTime};

use sha2::{Digest as _, Sha256};
use weir_cut::{Content, Cutter, Draft, Format, Outline, Page, Reading, WayOn, Wording};
use weir_policy::{Terms, View};
use weir_store::{Bookmark, Grant, Payload, ResultId, Spend, StoreError};

use crate::intake::{Intake, Received, Shortfall};
use crate::receipt::{Amount, Continuation, Decision, Outcome, Reason};
use crate::record::{Record, budget, to_json};
use crate::ticket::Ticket;
use crate::token::Token;

/// What a seam knows about a result besides its bytes.
#[derive(Clone, Debug)]
pub struct About {
    /// The encoding that it claims.
    pub charset: Option<String>,
    /// The call failed, so its evidence matters more than its start.
    pub failed: bool,
    /// The tool offers a next page of its own, by some means outside the result.
    pub paginated: bool,
    /// Part of it has gone out already, so a reply is only a notice.
    pub streamed: Option<Streamed>,
    /// How its reader can continue.
    pub way_on: WayOn,
    /// Keep notices out of JSON bodies.
    pub detached: bool,
}

/// The part of a stream that went out before it was judged.
#[derive(Clone, Copy, Debug)]
pub struct Streamed {
    /// Its bytes. With the framing, they are within [`Ticket::live_room`].
    pub sent: usize,
    /// The bytes that the seam will put around a notice.
    pub framing: usize,
}

impl About {
    /// A result about which nothing more is known.
    pub fn new(way_on: WayOn) -> Self {
        Self {
            charset: None,
            failed: false,
            paginated: false,
            streamed: None,
            way_on,
            detached: false,
        }
    }
}

/// What the seam must do with a result.
#[derive(Debug)]
pub struct Verdict {
    /// What `enforce` does, or would do.
    pub decision: Decision,
    /// What to send instead of the result. With none, it goes on untouched.
    pub reply: Option<Reply>,
    /// What was poured in, for a seam that kept no copy. There is none in `off`.
    pub original: Option<Payload>,
}

/// A page, or a notice that stands in for a whole result.
#[derive(Debug)]
pub struct Reply {
    /// What the model reads.
    pub page: Page,
    /// Its token, if the result is stored.
    pub token: Option<String>,
    /// Whether the token leads to a further page.
    pub more: bool,
}

impl Reply {
    pub(crate) fn new(
        draft: &Draft,
        token: Option<Token>,
        way_on: &WayOn,
        record: &Record,
    ) -> Self {
        let token = token.map(|token| token.to_string());
        let wording = Wording {
            token: token.as_deref(),
            way_on,
            remarks: &record.caveats,
            detached: record.detached,
        };
        Self { page: draft.finish(&wording), more: draft.more() && token.is_some(), token }
    }
}

impl Ticket {
    /// Whether [`Self::judge`] is sure to be brief enough for an async thread.
    pub fn is_quick(&self, intake: &Intake) -> bool {
        // A result this small can still be cut for its items. Storing it is a few system calls.
        intake.size() <= self.terms().initial.bytes.min(64 * 1024)
    }

    /// Judges the whole result, stores it if it is cut, and writes the receipt.
    pub fn judge(mut self, intake: Intake, about: &About) -> Verdict {
        let started = Instant::now();
        let received = intake.finish();
        let (mut outcome, reply) = self.weigh(&received, about);
        if let (Some(effective), Some(_)) = (&mut outcome.effective, &reply) {
            effective.bytes += about.streamed.map_or(0, |part| part.sent + part.framing) as u64;
        }
        let reply = reply.filter(|_| self.enforces());
        let delivered = if reply.is_some() { outcome.effective } else { outcome.requested };
        outcome.delivered = delivered.map(Amount::with_token_estimate);
        self.settle(&outcome, started.elapsed());
        Verdict { decision: outcome.decision, reply, original: received.payload }
    }

    fn weigh(&self, received: &Received, about: &About) -> (Outcome, Option<Reply>) {
        let Received { ref payload, size, shortfall } = *received;
        let requested = Amount::new(size, None);
        let Some(payload) = payload else {
            return (Outcome::new(Reason::ModeOff).of(requested), None);
        };
        let sha256 = hex::encode(Sha256::digest(payload));
        let terms = self.terms();

        // These pass whole or not at all.
        let indivisible = |limit: u64, within, over, what: &str| {
            let fits = size <= limit && shortfall.is_none();
            let mut outcome = Outcome::new(if fits { within } else { over }).of(requested);
            outcome.cap = Some(Amount::new(limit, None));
            let reply = (!fits).then(|| withheld(what, size, limit, shortfall));
            if let Some(reply) = &reply {
                outcome.effective = Some(Amount::new(reply.page.body.len() as u64, None));
            }
            (outcome, reply)
        };
        let (mut outcome, reply) = if terms.exemption.is_some() {
            indivisible(terms.ceiling, Reason::Exemption, Reason::OverCeiling, "result")
        } else {
            match Content::sniff(payload, about.charset.as_deref()) {
                Content::Media(media_type) => indivisible(
                    terms.media,
                    Reason::Media,
                    Reason::OverMedia,
                    &format!("{media_type} result"),
                ),
                Content::Utf8 => self.weigh_text(payload, size, shortfall, about),
                Content::Encoded(charset) => {
                    let mut spool = self.gate.spool();
                    // The spool itself remembers whether it failed.
                    let _ = charset.convert(payload, &mut spool);
                    let (text, complete) = spool.finish();
                    let shortfall = if complete { shortfall } else { Some(Shortfall::Disk) };
                    let streamed = about.streamed.map(|part| {
                        let mut converted = Vec::new();
                        let _ = charset.convert(&payload[..part.sent], &mut converted);
                        Streamed { sent: converted.len(), ..part }
                    });
                    self.weigh_text(&text, size, shortfall, &About { streamed, ..about.clone() })
                }
            }
        };
        outcome.result_sha256 = Some(sha256);
        (outcome, reply)
    }

    /// Judges UTF-8 `text`, which was `size` bytes as it came.
    fn weigh_text(
        &self,
        text: &Payload,
        size: u64,
        shortfall: Option<Shortfall>,
        about: &About,
    ) -> (Outcome, Option<Reply>) {
        let terms = self.terms();
        let outline = Outline::survey(text, &reading(&terms, about));
        let items = outline.items().map(|items| items as u64);
        let reason = match shortfall {
            Some(Shortfall::Limit) => Reason::OverResultLimit,
            _ if items.is_some_and(|items| items > terms.initial.items) => Reason::OverItems,
            None if size <= terms.initial.bytes => Reason::WithinBudget,
            _ => Reason::OverBytes,
        };
        let mut outcome = Outcome::new(reason).of(Amount::new(size, items));
        outcome.cap = Some(Amount::new(terms.initial.bytes, Some(terms.initial.items)));
        if reason == Reason::WithinBudget {
            return (outcome, None);
        }

        let caveats =
            shortfall.map(|shortfall| incomplete(shortfall, text.len())).into_iter().collect();
        let record = self.record(outline, about.detached, caveats);
        let cutter = Cutter::new(text, &record.outline, budget(record.cap));
        let draft = match about.streamed {
            Some(part) => cutter.after(part.sent),
            None => cutter.first(view(terms.view, about.failed)),
        };
        let token = if self.enforces() {
            let stored = self.store(text, &record, &draft);
            stored.inspect_err(|error| tracing::error!(%error, "cannot store a result")).ok()
        } else {
            Some(Token::BLANK)
        };
        let reply = Reply::new(&draft, token, &about.way_on, &record);
        outcome.effective = Some(Amount::of_page(&reply.page, &draft));
        let result = token.filter(|_| self.enforces()).map(|token| token.result());
        outcome.continuation = Some(Continuation::to(result));
        (outcome, Some(reply))
    }

    fn record(&self, outline: Outline, detached: bool, caveats: Vec<String>) -> Record {
        let Terms { initial, continuation, .. } = self.terms();
        Record {
            digest: *self.gate.policy.digest(),
            issuer: self.gate.issuer.clone(),
            route: self.call.route.clone(),
            tool: self.call.tool.clone(),
            caller: self.call.caller.clone(),
            cap: Grant { bytes: initial.bytes, items: initial.items },
            allowance: Spend {
                bytes: continuation.bytes,
                items: continuation.items,
                pages: continuation.pages,
            },
            outline,
            detached,
            caveats,
        }
    }

    fn store(&self, text: &Payload, record: &Record, draft: &Draft) -> Result<Token, StoreError> {
        let (id, cursor) = (ResultId(rand::random()), to_json(draft.next()));
        let token = self.gate.signer.key()?.issue(id, &record.digest, &cursor);
        let bookmark = Bookmark { key: token.bookmark(), cursor: &cursor };
        self.gate.record_issuer()?;
        self.gate.store.put(id, text, &to_json(record), bookmark, SystemTime::now())?;
        Ok(token)
    }
}

fn reading<'a>(terms: &Terms<'a>, about: &About) -> Reading<'a> {
    Reading {
        as_text: terms.view != View::Auto || about.streamed.is_some(),
        paginated: about.paginated,
        items_at: terms.items_at,
        page_bytes: usize::try_from(terms.initial.bytes).unwrap_or(usize::MAX),
    }
}

fn view(view: View, failed: bool) -> weir_cut::View {
    match view {
        View::Tail => weir_cut::View::Tail,
        View::Head => weir_cut::View::Head,
        View::Auto if !failed => weir_cut::View::Auto,
        View::Auto | View::Evidence => weir_cut::View::Evidence,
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

fn withheld(what: &str, size: u64, limit: u64, shortfall: Option<Shortfall>) -> Reply {
    let why = match shortfall {
        None => format!("its {size} bytes are over the limit of {limit}"),
        Some(_) => format!("it is over {size} bytes, and Weir stopped reading"),
    };
    let body = format!(
        "[weir: This {what} was withheld: {why}. It is only ever sent whole. \
         The tool did run; do not repeat the call, but ask for something smaller.]"
    );
    Reply {
        page: Page { body, format: Format::Text, detached_notice: None },
        token: None,
        more: false,
    }
}
