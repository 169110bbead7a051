//! The stdio transport: one message a line, in each direction.
//!
//! Each direction is a blocking loop for a thread of its own, which costs less for each message than
//! any runtime would. Only a message that asks a query goes to the runtime, so that the loop can go on.

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
use weir_json::Document;
use weir_pipeline::{Blocking, Pipeline, Reason, threads};
use weir_wire::mcp::{Id, IdScanner, RpcError};

use super::lines::{Line, Lines};
use super::relay::{EndedRequests, Relay};
use super::requests::{ForServer, Forward};
use super::server_state::ServerState;
use crate::problem::Problem;
use crate::requester::Requester;

/// How much of an oversized line is read at a time.
const CHUNK_BYTES: usize = 64 * 1024;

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
    /// `None` once the client has closed its end.
    server: Mutex<Option<S>>,
    /// Incremented before and after each of the server's lines is handled, so odd while one is in progress.
    progress: AtomicU64,
    limit: usize,
    runtime: Handle,
    /// The messages that wait for their queries.
    waiting: TaskTracker,
}

impl<C: Write + Send + 'static, S: Write + Send + 'static> StdioRelay<C, S> {
    /// Must be called within a runtime, which then drives the queries.
    pub fn new(pipeline: Pipeline, settings: StdioSettings, client: C, server: S) -> Self {
        let state = Arc::new(ServerState::new(settings.route, settings.announce));
        let requester = Requester { session: settings.session, ..Requester::default() };
        Self {
            relay: Relay::new(pipeline, state, requester, None),
            client: Mutex::new(client),
            server: Mutex::new(Some(server)),
            progress: AtomicU64::new(0),
            limit: usize::try_from(settings.message_bytes).unwrap_or(usize::MAX),
            runtime: Handle::current(),
            waiting: TaskTracker::new(),
        }
    }

    /// Carries the client's messages until the client is gone, and then closes the server's input.
    pub fn relay_requests(self: &Arc<Self>, io: Blocking, client: impl Read) -> io::Result<()> {
        let relayed = self.requests(io, Lines::new(client));
        // A client may close its end and still read, and a server that has no input exits.
        self.waiting.close();
        self.runtime.block_on(self.waiting.wait());
        self.server.lock().take();
        relayed
    }

    fn requests(self: &Arc<Self>, io: Blocking, mut client: Lines<impl Read>) -> io::Result<()> {
        while let Some(Line { bytes: line, is_complete }) = client.next(self.limit)? {
            if !is_complete {
                let start = line.to_vec();
                self.oversized_request(&mut client, &start)?;
                continue;
            }
            let for_server = match Document::parse(line) {
                Some(document) => {
                    self.relay.on_client_message(io, document.root(), &self.relay.opener, None)
                }
                None => self.relay.on_unreadable(line),
            };
            if for_server.unfinished.is_empty() {
                self.deliver(io, for_server, line)?;
                continue;
            }
            let (this, line) = (Arc::clone(self), line.to_vec());
            let answer = async move {
                let for_server = this.relay.run_queries(for_server).await;
                // The loops notice a closed pipe for themselves.
                let _ = threads::run(move |io| this.deliver(io, for_server, &line)).await;
            };
            self.waiting.spawn_on(answer, &self.runtime);
        }
        Ok(())
    }

    /// Sends each side what the client's `line` has led to.
    fn deliver(&self, io: Blocking, for_server: ForServer, line: &[u8]) -> io::Result<()> {
        let ForServer { forward, reply, awaited, .. } = for_server;
        self.send_to_client(reply)?;
        let forwarded = match forward {
            Forward::Unchanged => self.forward(line),
            Forward::Changed(json) => self.forward((json + "\n").as_bytes()),
            Forward::Nothing => true,
        };
        if !forwarded {
            self.end(io, self.relay.fail(Some(&awaited), Reason::UpstreamUnreachable))?;
        }
        Ok(())
    }

    /// Carries the server's messages to the client, until either is gone.
    pub fn relay_replies(&self, io: Blocking, server: impl Read) -> io::Result<()> {
        let mut server = Lines::new(server);
        while let Some(Line { bytes: line, is_complete }) = server.next(self.limit)? {
            self.progress.fetch_add(1, Ordering::Relaxed);
            if is_complete {
                self.reply(io, line)?;
            } else {
                let start = line.to_vec();
                self.oversized_reply(io, &mut server, &start)?;
            }
            self.progress.fetch_add(1, Ordering::Relaxed);
        }
        Ok(())
    }

    fn reply(&self, io: Blocking, line: &[u8]) -> io::Result<()> {
        let Some(document) = Document::parse(line) else { return self.unparsable_reply(io, line) };
        match self.relay.on_server_message(io, document.root()).replacement {
            Some(json) => self.send_to_client([json]),
            None => send(&mut *self.client.lock(), line),
        }
    }

    /// A number that stays the same for as long as the server is silent. `None` while one of its lines
    /// is on the way to the client.
    pub fn silence(&self) -> Option<u64> {
        Some(self.progress.load(Ordering::Relaxed)).filter(|progress| progress.is_multiple_of(2))
    }

    /// Applies a change of mode, and tells the client if its list of tools is now stale.
    pub fn follow_mode(&self, io: Blocking) -> io::Result<()> {
        self.relay.pipeline().control().follow_mode(io);
        self.send_to_client(self.relay.list_changed(io))
    }

    /// Whether a reply is still due.
    pub fn is_busy(&self) -> bool {
        self.relay.is_busy(None)
    }

    /// Tells the client that no more replies will come, and writes out the receipts.
    pub fn close(&self, io: Blocking) {
        let errors = self.relay.fail(None, Reason::UpstreamBroke).blocking_close(io);
        self.relay.pipeline().gate().events().flush();
        let _ = self.send_to_client(errors);
    }

    fn oversized_request(&self, client: &mut Lines<impl Read>, line: &[u8]) -> io::Result<()> {
        let fails_closed = self.relay.behavior().fails_closed;
        let scanned = skip_line(client, line, |part, _| {
            if !fails_closed {
                self.forward(part);
            }
            Ok(())
        })?;
        if !fails_closed {
            return Ok(());
        }
        let problem = Problem::MESSAGE_TOO_LARGE;
        let message = problem.to_string();
        self.relay.pipeline().gate().events().count_refusal(problem.code());
        // The line may instead have been the client's reply to the server, which must not hang either.
        self.fail_server_requests(scanned.replies(), &message);
        self.send_to_client(scanned.requests().map(|id| id.error(RpcError::Relay, &message)))
    }

    fn oversized_reply(
        &self,
        io: Blocking,
        server: &mut Lines<impl Read>,
        line: &[u8],
    ) -> io::Result<()> {
        const REASON: Reason = Reason::OverMessageLimit;
        tracing::warn!(limit = self.limit, "the server sent a message over the limit");
        if !self.relay.behavior().fails_closed {
            let mut client = self.client.lock();
            let scanned = skip_line(server, line, |part, _| send(&mut *client, part))?;
            self.relay.pass_uninspected(scanned.replies(), REASON).blocking_close(io);
            return Ok(());
        }
        // The line may have no end, so a call is failed as soon as it is certain which call the line answers.
        let mut failed_early = None;
        let scanned = skip_line(server, line, |_, scanned| {
            let certain = scanned.replies().next().is_some()
                || (scanned.has_nameless_reply() && self.relay.pending(None).len() == 1);
            if certain && failed_early.is_none() {
                let named: Vec<_> = scanned.replies().cloned().collect();
                let ids = self.relay.pending((!scanned.has_nameless_reply()).then_some(&named));
                self.end(io, self.relay.fail(Some(failed_early.insert(ids)), REASON))?;
            }
            Ok(())
        })?;
        self.fail_server_requests(
            scanned.requests(),
            "This request is over Weir's limit on messages",
        );
        let Some(failed_early) = failed_early else {
            return self.end(io, self.relay.fail_scanned(&scanned, REASON));
        };
        // An id that was answered early may belong to a new request by now.
        let rest: Vec<_> =
            scanned.replies().filter(|id| !failed_early.contains(id)).cloned().collect();
        self.end(io, self.relay.fail(Some(&rest), REASON))
    }

    fn unparsable_reply(&self, io: Blocking, line: &[u8]) -> io::Result<()> {
        if line.trim_ascii().is_empty() {
            return Ok(());
        }
        // A log line may quote JSON, but does not start with JSON.
        let start = line.trim_ascii_start();
        let is_json = start.starts_with(b"{")
            || start.starts_with(b"[{")
            || memchr::memmem::find(line, br#""jsonrpc""#).is_some();
        let scanned = if is_json { IdScanner::of(line) } else { IdScanner::default() };
        let is_message = scanned.has_nameless_reply()
            || scanned.replies().chain(scanned.requests()).next().is_some();
        if is_json && !self.relay.behavior().fails_closed && is_message {
            self.relay.pass_uninspected(scanned.replies(), Reason::NoReply).blocking_close(io);
            return send(&mut *self.client.lock(), line);
        }
        self.fail_server_requests(scanned.requests(), "Weir cannot read this request as JSON");
        // A stray print is worth showing to the server's author. A broken result is never logged.
        let start =
            String::from_utf8_lossy(&line[..if is_message { 0 } else { line.len().min(120) }]);
        tracing::warn!(bytes = line.len(), start = ?start.trim_end(), "skipped a line from the server that is not JSON");
        self.end(io, self.relay.fail_scanned(&scanned, Reason::NoReply))
    }

    /// Writes `bytes` to the server, and returns whether the write succeeded.
    fn forward(&self, bytes: &[u8]) -> bool {
        self.server.lock().as_mut().is_some_and(|server| send(server, bytes).is_ok())
    }

    /// Sends errors for the server's requests that the client will never answer.
    fn fail_server_requests<'a>(&self, ids: impl Iterator<Item = &'a Id>, message: &str) {
        for id in ids {
            self.forward((id.error(RpcError::Relay, message) + "\n").as_bytes());
        }
    }

    /// Writes the receipts of requests that have ended, and sends the client their errors.
    fn end(&self, io: Blocking, ended: EndedRequests) -> io::Result<()> {
        self.send_to_client(ended.blocking_close(io))
    }

    fn send_to_client(&self, messages: impl IntoIterator<Item = String>) -> io::Result<()> {
        messages
            .into_iter()
            .try_for_each(|message| send(&mut *self.client.lock(), (message + "\n").as_bytes()))
    }
}

fn send(peer: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    peer.write_all(bytes)?;
    peer.flush()
}

/// Reads the rest of the line that has this `start`, passing each part to `each` without buffering it.
fn skip_line(
    lines: &mut Lines<impl Read>,
    start: &[u8],
    mut each: impl FnMut(&[u8], &IdScanner) -> io::Result<()>,
) -> io::Result<IdScanner> {
    let mut scanned = IdScanner::default();
    let mut part = Some(Line { bytes: start, is_complete: false });
    while let Some(Line { bytes, is_complete }) = part {
        scanned.push(bytes);
        each(bytes, &scanned)?;
        part = if is_complete { None } else { lines.next(CHUNK_BYTES)? };
    }
    Ok(scanned)
}
