//! The stdio transport: one message a line, in each direction.
//!
//! Each direction is a blocking loop for a thread of its own, which costs less for each message than
//! any runtime would.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use weir_cut::Document;
use weir_gate::{Gate, Reason};
use weir_wire::mcp::{RpcError, Salvage};

use super::memory::Memory;
use super::relay::{Asked, Relay, Waiting};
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

/// A relay between a client, which reads `W`, and a server.
#[derive(Debug)]
pub struct StdioRelay<W> {
    relay: Relay,
    client: Mutex<W>,
    limit: u64,
}

impl<W: Write> StdioRelay<W> {
    /// A relay that writes to `client`.
    pub fn new(gate: Arc<Gate>, settings: StdioSettings, client: W) -> Self {
        let memory = Arc::new(Memory::new(settings.route, settings.announce));
        let sender = Sender { session: settings.session, ..Sender::default() };
        Self {
            relay: Relay::new(gate, memory, sender, None),
            client: Mutex::new(client),
            limit: settings.message_bytes,
        }
    }

    /// Carries the client's messages to the server, until either is gone.
    pub fn carry_requests(
        &self,
        mut client: impl BufRead,
        mut server: impl Write,
    ) -> io::Result<()> {
        let mut line = Vec::new();
        while let Some(whole) = read_line(&mut client, &mut line, self.limit)? {
            if !whole {
                self.oversized_request(&mut client, &mut line, &mut server)?;
                continue;
            }
            let Some(document) = Document::parse(&line) else {
                // The server may make more of it, and its reply is then judged by its shape.
                self.await_unread(&Salvage::of(&line));
                send(&mut server, &line)?;
                continue;
            };
            let Inbound { forward, reply, .. } =
                self.relay.on_client(document.root(), &self.relay.opener, None);
            self.tell(reply)?;
            match forward {
                Forward::AsItCame => send(&mut server, &line)?,
                Forward::Changed(json) => send(&mut server, (json + "\n").as_bytes())?,
                Forward::Nothing => {}
            }
        }
        Ok(())
    }

    /// Carries the server's messages to the client, until either is gone.
    pub fn carry_replies(&self, mut server: impl BufRead) -> io::Result<()> {
        let mut line = Vec::new();
        while let Some(whole) = read_line(&mut server, &mut line, self.limit)? {
            if !whole {
                self.oversized_reply(&mut server, &mut line)?;
                continue;
            }
            // Held from here, so that `close` cannot cut in between a reply's receipt and its delivery.
            let mut client = self.client.lock();
            let Some(document) = Document::parse(&line) else {
                drop(client);
                self.unparsable_reply(&line)?;
                continue;
            };
            match self.relay.on_server(document.root()).replacement {
                Some(json) => send(&mut *client, (json + "\n").as_bytes())?,
                None => send(&mut *client, &line)?,
            }
        }
        Ok(())
    }

    /// Whether a reply is still due.
    pub fn is_busy(&self) -> bool {
        self.relay.is_busy(None)
    }

    /// Tells the client that no more replies will come, and writes out the receipts.
    pub fn close(&self) {
        drop(self.client.lock());
        let errors = self.relay.fail(None, Reason::UpstreamBroke);
        self.relay.gate.flush();
        let _ = self.tell(errors);
    }

    /// Remembers requests that Weir could not read, so that they fail if the server goes.
    fn await_unread(&self, salvage: &Salvage) {
        for id in salvage.requests() {
            self.relay.expect(
                id.clone(),
                Waiting { asked: Asked::Unread, ticket: None, companions: Vec::new() },
            );
        }
    }

    fn oversized_request(
        &self,
        client: &mut impl BufRead,
        line: &mut Vec<u8>,
        server: &mut impl Write,
    ) -> io::Result<()> {
        let enforces = self.relay.enforces();
        let salvage =
            pass_over(client, line, |part, _| if enforces { Ok(()) } else { send(server, part) })?;
        if !enforces {
            return Ok(());
        }
        let problem = Problem::MESSAGE_TOO_LARGE;
        let message = format!("{}: {}", problem.code(), problem.detail());
        self.relay.gate.count_refusal(problem.code());
        // It may instead have been the client's reply to the server, which must not hang either.
        for id in salvage.replies() {
            send(server, (id.error(RpcError::Relay, &message) + "\n").as_bytes())?;
        }
        self.tell(salvage.requests().map(|id| id.error(RpcError::Relay, &message)))
    }

    fn oversized_reply(&self, server: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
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
        let Some(told) = told else { return self.tell(self.relay.fail_salvaged(&salvage, REASON)) };
        // An id that was answered early may belong to a new request by now.
        let rest: Vec<_> = salvage.replies().filter(|id| !told.contains(id)).cloned().collect();
        self.tell(self.relay.fail(Some(&rest), REASON))
    }

    fn unparsable_reply(&self, line: &[u8]) -> io::Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        let salvage = Salvage::of(line);
        let is_reply = salvage.has_nameless_reply() || salvage.replies().next().is_some();
        if is_reply && !self.relay.enforces() {
            self.relay.let_pass(&salvage.replies().cloned().collect::<Vec<_>>(), Reason::NoReply);
            return send(&mut *self.client.lock(), line);
        }
        // A stray print is worth showing to the server's author. A broken result is a payload.
        let start =
            String::from_utf8_lossy(&line[..if is_reply { 0 } else { line.len().min(120) }]);
        tracing::warn!(bytes = line.len(), start = ?start.trim_end(), "skipped a line from the server that is not JSON");
        self.tell(self.relay.fail_salvaged(&salvage, Reason::NoReply))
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

/// Reads a line with its newline, and says whether it was within `limit`. None at the end.
fn read_line(
    reader: &mut impl BufRead,
    line: &mut Vec<u8>,
    limit: u64,
) -> io::Result<Option<bool>> {
    line.clear();
    // One large message must not keep its memory for the rest of the session.
    line.shrink_to(STEP);
    let read = reader.take(limit.saturating_add(1)).read_until(b'\n', line)?;
    Ok((read > 0).then(|| line.ends_with(b"\n") || read as u64 <= limit))
}

/// Reads the rest of the line that `part` starts, showing each part to `each` and holding none.
fn pass_over(
    reader: &mut impl BufRead,
    part: &mut Vec<u8>,
    mut each: impl FnMut(&[u8], &Salvage) -> io::Result<()>,
) -> io::Result<Salvage> {
    let mut salvage = Salvage::default();
    loop {
        salvage.push(part);
        each(part, &salvage)?;
        if part.ends_with(b"\n") || read_line(reader, part, STEP as u64)?.is_none() {
            return Ok(salvage);
        }
    }
}
