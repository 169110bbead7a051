//! The stdio transport: one message a line, in each direction.
//!
//! Each direction is a blocking loop for a thread of its own, which costs less for each message than
//! any runtime would.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use weir_cut::Document;
use weir_gate::{LiveGate, Reason};
use weir_wire::mcp::{Id, IdScanner, RpcError};

use super::lines::{Line, Lines};
use super::memory::Memory;
use super::relay::Relay;
use super::requests::{Forward, Inbound};
use crate::problem::Problem;
use crate::sender::Sender;

/// How much of an oversized line is read at a time.
const STEP: usize = 64 * 1024;

/// How a stdio server is to be relayed.
#[derive(Clone, Debug)]
pub struct StdioSettings {
    /// The route's name in policies and receipts.
    pub route: String,
    /// The session that every call belongs to.
    pub session: Option<String>,
    /// List tools in `observe` as `enforce` does.
    pub announce: bool,
    /// The longest line.
    pub message_bytes: u64,
}

/// A relay between a client, which reads `C`, and a server, which reads `S`.
#[derive(Debug)]
pub struct StdioRelay<C, S> {
    relay: Relay,
    client: Mutex<C>,
    /// None once the client has closed its end.
    server: Mutex<Option<S>>,
    /// Goes up as each of the server's lines is taken and as it is dealt with, so it is odd in between.
    steps: AtomicU64,
    limit: usize,
}

impl<C: Write, S: Write> StdioRelay<C, S> {
    /// A relay that writes to `client` and to `server`.
    pub fn new(live: Arc<LiveGate>, settings: StdioSettings, client: C, server: S) -> Self {
        let memory = Arc::new(Memory::new(settings.route, settings.announce));
        let sender = Sender { session: settings.session, ..Sender::default() };
        Self {
            relay: Relay::new(live, memory, sender, None),
            client: Mutex::new(client),
            server: Mutex::new(Some(server)),
            steps: AtomicU64::new(0),
            limit: usize::try_from(settings.message_bytes).unwrap_or(usize::MAX),
        }
    }

    /// Carries the client's messages until the client is gone, and then closes the server's input.
    pub fn carry_requests(&self, client: impl Read) -> io::Result<()> {
        let carried = self.requests(Lines::new(client));
        self.server.lock().take();
        carried
    }

    fn requests(&self, mut client: Lines<impl Read>) -> io::Result<()> {
        while let Some(Line { bytes: line, is_ended }) = client.next(self.limit)? {
            if !is_ended {
                let start = line.to_vec();
                self.oversized_request(&mut client, &start)?;
                continue;
            }
            let Inbound { forward, reply, awaited, .. } = match Document::parse(line) {
                Some(document) => self.relay.on_client(document.root(), &self.relay.opener, None),
                None => self.relay.on_unreadable(line),
            };
            self.tell(reply)?;
            let forwarded = match forward {
                Forward::AsItCame => self.forward(line),
                Forward::Changed(json) => self.forward((json + "\n").as_bytes()),
                Forward::Nothing => true,
            };
            if !forwarded {
                self.tell(self.relay.fail(Some(&awaited), Reason::UpstreamUnreachable))?;
            }
        }
        Ok(())
    }

    /// Carries the server's messages to the client, until either is gone.
    pub fn carry_replies(&self, server: impl Read) -> io::Result<()> {
        let mut server = Lines::new(server);
        while let Some(Line { bytes: line, is_ended }) = server.next(self.limit)? {
            self.steps.fetch_add(1, Ordering::Relaxed);
            if is_ended {
                self.reply(line)?;
            } else {
                let start = line.to_vec();
                self.oversized_reply(&mut server, &start)?;
            }
            self.steps.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    fn reply(&self, line: &[u8]) -> io::Result<()> {
        let Some(document) = Document::parse(line) else { return self.unparsable_reply(line) };
        match self.relay.on_server(document.root()).replacement {
            Some(json) => self.tell([json]),
            None => send(&mut *self.client.lock(), line),
        }
    }

    /// A number that stays the same for as long as the server is silent. None while one of its lines
    /// is on the way to the client.
    pub fn silence(&self) -> Option<u64> {
        Some(self.steps.load(Ordering::Relaxed)).filter(|steps| steps.is_multiple_of(2))
    }

    /// Takes up a change of mode, and asks a client whose list of tools that outdates to list again.
    pub fn follow_mode(&self) -> io::Result<()> {
        self.relay.live.follow_mode();
        self.tell(self.relay.ask_to_list().map(str::to_owned))
    }

    /// Whether a reply is still due.
    pub fn is_busy(&self) -> bool {
        self.relay.is_busy(None)
    }

    /// Tells the client that no more replies will come, and writes out the receipts.
    pub fn close(&self) {
        let errors = self.relay.fail(None, Reason::UpstreamBroke);
        self.relay.live.current().flush();
        let _ = self.tell(errors);
    }

    fn oversized_request(&self, client: &mut Lines<impl Read>, line: &[u8]) -> io::Result<()> {
        let enforces = self.relay.enforces();
        let salvage = pass_over(client, line, |part, _| {
            if !enforces {
                self.forward(part);
            }
            Ok(())
        })?;
        if !enforces {
            return Ok(());
        }
        let problem = Problem::MESSAGE_TOO_LARGE;
        let message = format!("{}: {}", problem.code(), problem.detail());
        self.relay.live.current().count_refusal(problem.code());
        // It may instead have been the client's reply to the server, which must not hang either.
        self.refuse_server(salvage.replies(), &message);
        self.tell(salvage.requests().map(|id| id.error(RpcError::Relay, &message)))
    }

    fn oversized_reply(&self, server: &mut Lines<impl Read>, line: &[u8]) -> io::Result<()> {
        const REASON: Reason = Reason::OverMessageLimit;
        tracing::warn!(limit = self.limit, "the server sent a message over the limit");
        if !self.relay.enforces() {
            let mut client = self.client.lock();
            let salvage = pass_over(server, line, |part, _| send(&mut *client, part))?;
            self.relay.let_pass(&salvage.replies().cloned().collect::<Vec<_>>(), REASON);
            return Ok(());
        }
        // The line may have no end, so a call is failed as soon as it is certain which one this is for.
        let mut told = None;
        let salvage = pass_over(server, line, |_, salvage| {
            let certain = salvage.replies().next().is_some()
                || (salvage.has_nameless_reply() && self.relay.waiting(None).len() == 1);
            if certain && told.is_none() {
                let named: Vec<_> = salvage.replies().cloned().collect();
                let ids = self.relay.waiting((!salvage.has_nameless_reply()).then_some(&named));
                self.tell(self.relay.fail(Some(told.insert(ids)), REASON))?;
            }
            Ok(())
        })?;
        self.refuse_server(salvage.requests(), "This request is over Weir's limit on messages");
        let Some(told) = told else { return self.tell(self.relay.fail_salvaged(&salvage, REASON)) };
        // An id that was answered early may belong to a new request by now.
        let rest: Vec<_> = salvage.replies().filter(|id| !told.contains(id)).cloned().collect();
        self.tell(self.relay.fail(Some(&rest), REASON))
    }

    fn unparsable_reply(&self, line: &[u8]) -> io::Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        // A log line may quote JSON, but it does not start with any.
        let start = line.trim_ascii_start();
        let is_json = start.starts_with(b"{")
            || start.starts_with(b"[{")
            || memchr::memmem::find(line, br#""jsonrpc""#).is_some();
        let salvage = if is_json { IdScanner::of(line) } else { IdScanner::default() };
        let is_message = salvage.has_nameless_reply()
            || salvage.replies().chain(salvage.requests()).next().is_some();
        if is_json && !self.relay.enforces() && is_message {
            self.relay.let_pass(&salvage.replies().cloned().collect::<Vec<_>>(), Reason::NoReply);
            return send(&mut *self.client.lock(), line);
        }
        self.refuse_server(salvage.requests(), "Weir cannot read this request as JSON");
        // A stray print is worth showing to the server's author. A broken result is a payload.
        let start =
            String::from_utf8_lossy(&line[..if is_message { 0 } else { line.len().min(120) }]);
        tracing::warn!(bytes = line.len(), start = ?start.trim_end(), "skipped a line from the server that is not JSON");
        self.tell(self.relay.fail_salvaged(&salvage, Reason::NoReply))
    }

    /// Whether the server took `bytes`.
    fn forward(&self, bytes: &[u8]) -> bool {
        self.server.lock().as_mut().is_some_and(|server| send(server, bytes).is_ok())
    }

    /// Answers requests of the server's that the client will never answer.
    fn refuse_server<'a>(&self, ids: impl Iterator<Item = &'a Id>, message: &str) {
        for id in ids {
            self.forward((id.error(RpcError::Relay, message) + "\n").as_bytes());
        }
    }

    fn tell(&self, messages: impl IntoIterator<Item = String>) -> io::Result<()> {
        messages
            .into_iter()
            .try_for_each(|message| send(&mut *self.client.lock(), (message + "\n").as_bytes()))
    }
}

fn send(peer: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    peer.write_all(bytes)?;
    peer.flush()
}

/// Reads the rest of the line that has this `start`, showing each part to `each` and holding none.
fn pass_over(
    lines: &mut Lines<impl Read>,
    start: &[u8],
    mut each: impl FnMut(&[u8], &IdScanner) -> io::Result<()>,
) -> io::Result<IdScanner> {
    let mut salvage = IdScanner::default();
    let mut part = Some(Line { bytes: start, is_ended: false });
    while let Some(Line { bytes, is_ended }) = part {
        salvage.push(bytes);
        each(bytes, &salvage)?;
        part = if is_ended { None } else { lines.next(STEP)? };
    }
    Ok(salvage)
}
