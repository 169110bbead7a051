//! What becomes of one event of a stream.

use std::sync::Arc;

use bytes::Bytes;
use http::Uri;
use weir_json::Document;
use weir_pipeline::{Reason, threads};
use weir_transport::{TransportError, url};
use weir_wire::mcp::IdScanner;
use weir_wire::sse;

use super::EventRelay;
use crate::body::blocking_account;
use crate::problem::reason;
use crate::seams::mcp::http::conversations::Endpoint;

impl EventRelay {
    pub(super) async fn event(&mut self, event: Bytes) -> Result<(), TransportError> {
        self.skipped = false;
        self.resumable |= sse::field(&event, "id").is_some_and(|id| !id.is_empty());
        if sse::field(&event, "event").is_some_and(|name| *name == *b"endpoint") {
            let rewritten = self.endpoint(&event).map_or(event, Bytes::from);
            return self.body_sender.send(rewritten).await;
        }

        let relay = Arc::clone(&self.exchange.relay);
        let handled = threads::run_sized(event.len() as u64, move |io| {
            let Some(data) =
                sse::field(&event, "data").filter(|data| !data.trim_ascii().is_empty())
            else {
                return Ok(event.clone());
            };
            let Some(document) = Document::parse(&data) else {
                return Err(event.clone());
            };
            let replacement = relay.on_server_message(io, document.root()).replacement;
            let changed = replacement.map(|json: String| sse::with_data(&event, &json));
            Ok(changed.map_or_else(
                || event.clone(),
                |event| blocking_account(&relay.pipeline(), io, event),
            ))
        });
        match handled.await {
            Ok(event) => self.body_sender.send(event).await,
            Err(event) => {
                let scanned = IdScanner::of(&sse::field(&event, "data").unwrap_or_default());
                self.unreadable(&scanned, event, Reason::NoReply).await
            }
        }
    }

    /// Handles a part of an event that cannot be held.
    pub(super) async fn fragment(
        &mut self,
        part: Bytes,
        is_last: bool,
        error: TransportError,
    ) -> Result<(), TransportError> {
        // A post's stream is there for its replies, so the call can fail before the event's id is known.
        if self.exchange.relay.behavior().fails_closed
            && self.exchange.relay.is_busy(Some(&self.exchange.awaited))
        {
            return Err(error);
        }
        let mut scanned = self.oversized.take().unwrap_or_default();
        scanned.push(&part);
        if is_last || !scanned.has_nameless_reply() {
            self.unreadable(&scanned, part, reason(error)).await?;
        } else if !self.exchange.relay.behavior().fails_closed {
            self.body_sender.send(part).await?;
        }
        self.oversized = (!is_last).then_some(scanned);
        Ok(())
    }

    /// In `enforce`, errors replace `bytes`, since a more lenient client might read them.
    async fn unreadable(
        &mut self,
        scanned: &IdScanner,
        bytes: Bytes,
        reason: Reason,
    ) -> Result<(), TransportError> {
        let relay = &self.exchange.relay;
        if !relay.behavior().fails_closed {
            relay.pass_uninspected(scanned.replies(), reason).close().await;
            return self.body_sender.send(bytes).await;
        }
        self.skipped = true;
        self.send_local(relay.fail_scanned(scanned, reason).close().await).await
    }

    /// Points an `endpoint` event at Weir. Only the event's path and query are trusted, never its host.
    fn endpoint(&mut self, event: &[u8]) -> Option<Vec<u8>> {
        let data = sse::field(event, "data")?;
        let named = url::resolve(str::from_utf8(&data).ok()?.trim(), &self.target)?;
        let mut target = self.target.clone().into_parts();
        target.path_and_query = named.path_and_query().cloned();
        let whole = named.path_and_query()?.as_str();
        let path = whole
            .strip_prefix(&self.upstream_path)
            .filter(|rest| rest.starts_with('/'))
            .unwrap_or(whole);

        let relay = Arc::clone(&self.exchange.relay);
        self.registration.register(
            path.to_owned(),
            Endpoint {
                relay,
                target: Uri::from_parts(target).ok()?,
                stream: self.local_sender.clone(),
            },
        );
        Some(sse::with_data(event, &format!("{}{path}", self.base_path)))
    }
}
