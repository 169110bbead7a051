//! Finds the conversation that an HTTP request belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use hashlink::LruCache;
use http::{HeaderMap, Uri};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use weir_pipeline::Pipeline;

use crate::config::Route;
use crate::requester::Requester;
use crate::seams::mcp::relay::Relay;
use crate::seams::mcp::server_state::ServerState;

/// The most sessions of one route that are remembered. An evicted session gets a new relay.
const MAX_SESSIONS: usize = 4096;

/// A caller, and a name that is unique for that caller.
type Key = (Option<String>, String);

#[derive(Debug)]
pub(crate) struct Conversations {
    server: Arc<ServerState>,
    sessions: Mutex<LruCache<Key, Arc<Relay>>>,
    endpoints: Arc<Mutex<HashMap<Key, Endpoint>>>,
}

/// Where a client of the older HTTP+SSE transport posts. Its replies come on the stream that
/// announced the endpoint.
#[derive(Clone, Debug)]
pub(super) struct Endpoint {
    pub(super) relay: Arc<Relay>,
    /// The upstream URL to which the client's posts go.
    pub(super) target: Uri,
    /// Sends the replies that Weir generates to the client's event stream.
    pub(super) stream: mpsc::Sender<String>,
}

/// Keeps an endpoint known for as long as its stream lasts.
#[derive(Debug)]
pub(super) struct Registration {
    endpoints: Arc<Mutex<HashMap<Key, Endpoint>>>,
    key: Option<Key>,
}

impl Conversations {
    pub(crate) fn new(route: &Route) -> Self {
        Self {
            server: Arc::new(ServerState::new(route.name.clone(), route.announce)),
            sessions: Mutex::new(LruCache::new(MAX_SESSIONS)),
            endpoints: Arc::default(),
        }
    }

    /// The relay of the request's session, and whether it has a session. Without a session, ids are unique
    /// only within the exchange, which gets a relay to itself.
    pub(super) fn relay(
        &self,
        pipeline: &Pipeline,
        requester: &Requester,
        headers: &HeaderMap,
    ) -> (Arc<Relay>, bool) {
        let new = |stale_tools_key| {
            Arc::new(Relay::new(
                pipeline.clone(),
                Arc::clone(&self.server),
                requester.clone(),
                stale_tools_key,
            ))
        };
        let Some(key) = session(requester, headers) else { return (new(None), false) };
        let mut sessions = self.sessions.lock();
        if let Some(relay) = sessions.get(&key) {
            return (Arc::clone(relay), true);
        }
        let relay =
            new(Some(serde_json::json!(["lists plain", self.server.route, key]).to_string()));
        sessions.insert(key, Arc::clone(&relay));
        (relay, true)
    }

    pub(super) fn end_session(&self, requester: &Requester, headers: &HeaderMap) {
        if let Some(key) = session(requester, headers) {
            self.sessions.lock().remove(&key);
        }
    }

    /// The endpoint at this path and query under the route.
    pub(super) fn endpoint(&self, requester: &Requester, path: String) -> Option<Endpoint> {
        self.endpoints.lock().get(&(requester.caller.clone(), path)).cloned()
    }

    pub(super) fn registration(&self) -> Registration {
        Registration { endpoints: Arc::clone(&self.endpoints), key: None }
    }
}

impl Registration {
    pub(super) fn register(&mut self, path: String, endpoint: Endpoint) {
        self.withdraw();
        let key = (endpoint.relay.opener.caller.clone(), path);
        self.endpoints.lock().insert(key.clone(), endpoint);
        self.key = Some(key);
    }

    pub(super) fn is_active(&self) -> bool {
        self.key.is_some()
    }

    fn withdraw(&mut self) {
        if let Some(key) = self.key.take() {
            self.endpoints.lock().remove(&key);
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// A session's id is a credential, so only its hash is kept.
fn session(requester: &Requester, headers: &HeaderMap) -> Option<Key> {
    Some((
        requester.caller.clone(),
        hex::encode(Sha256::digest(headers.get("mcp-session-id")?.as_bytes())),
    ))
}
