//! The stdio transport: one message a line, in each direction.
//!
//! Each direction is a blocking loop for a thread of its own, which costs less for each message than
//! any runtime would. Only a message that asks a query goes to the runtime, so that the loop can go on.
//! For the same reason, a result that may have to wait for a model gets a thread of its own.

mod lines;
mod unreadable;

use std::io::{self, Read, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
use weir_json::Document;
use weir_pipeline::{Blocking, Pipeline, Reason, threads};
use weir_policy::MIN_CAP_BYTES;

use self::lines::{Line, Lines};
use super::relay::{EndedRequests, Relay};
use super::requests::{ForServer, Forward};
use super::server_state::ServerState;
use crate::requester::Requester;

/// Past this many of the server's lines on threads of their own, the loop handles the next itself.
const MAX_UNSENT: u64 = 32;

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
    /// How many lines the server has sent, and how many of those are still on the way to the client.
    progress: AtomicU64,
    unsent: AtomicU64,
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
            unsent: AtomicU64::new(0),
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
        // The policy of a stdio relay never changes.
        let may_wait = self.relay.pipeline().asks_unprompted();
        thread::scope(|scope| {
            while let Some(Line { bytes: line, is_complete }) = server.next(self.limit)? {
                let is_crowded = self.unsent.fetch_add(1, Ordering::Relaxed) >= MAX_UNSENT;
                self.progress.fetch_add(1, Ordering::Relaxed);
                let sent =
                    scopeguard::guard(&self.unsent, |it| _ = it.fetch_sub(1, Ordering::Relaxed));
                if !is_complete {
                    let start = line.to_vec();
                    self.oversized_reply(io, &mut server, &start)?;
                } else if may_wait
                    && !is_crowded
                    && line.len() as u64 > MIN_CAP_BYTES
                    && is_result(line)
                {
                    let line = line.to_vec();
                    // The loop notices a closed pipe for itself.
                    threads::spawn_scoped(scope, move |io| drop((self.reply(io, &line), sent)));
                } else {
                    self.reply(io, line)?;
                }
            }
            Ok(())
        })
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
        Some(self.progress.load(Ordering::Relaxed))
            .filter(|_| self.unsent.load(Ordering::Relaxed) == 0)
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

    /// Writes `bytes` to the server, and returns whether the write succeeded.
    fn forward(&self, bytes: &[u8]) -> bool {
        self.server.lock().as_mut().is_some_and(|server| send(server, bytes).is_ok())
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

/// Results may overtake each other, while notifications have to keep their order.
fn is_result(line: &[u8]) -> bool {
    Document::parse(line).is_some_and(|document| document.root().get("method").is_none())
}

fn send(peer: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    peer.write_all(bytes)?;
    peer.flush()
}
