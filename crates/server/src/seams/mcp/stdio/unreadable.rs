//! Lines that are over the limit, or are not JSON.

use std::io::{self, Read, Write};

use weir_pipeline::{Blocking, Reason};
use weir_wire::mcp::{Id, IdScanner, RpcError};

use super::lines::{Line, Lines};
use super::{StdioRelay, send};
use crate::problem::Problem;

/// How much of an oversized line is read at a time.
const CHUNK_BYTES: usize = 64 * 1024;

impl<C: Write + Send + 'static, S: Write + Send + 'static> StdioRelay<C, S> {
    pub(super) fn oversized_request(
        &self,
        client: &mut Lines<impl Read>,
        line: &[u8],
    ) -> io::Result<()> {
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

    pub(super) fn oversized_reply(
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

    pub(super) fn unparsable_reply(&self, io: Blocking, line: &[u8]) -> io::Result<()> {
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

    /// Sends errors for the server's requests that the client will never answer.
    fn fail_server_requests<'a>(&self, ids: impl Iterator<Item = &'a Id>, message: &str) {
        for id in ids {
            self.forward((id.error(RpcError::Relay, message) + "\n").as_bytes());
        }
    }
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
