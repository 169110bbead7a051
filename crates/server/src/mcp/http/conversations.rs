//! Finds the conversation that an HTTP request belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use hashlink::LruCache;
use http::{HeaderMap, Uri};
use parking_lot::Mutex;
use sha2::{Digest, Sha256};
use tokio::sync::mpsc;
use weir_gate::LiveGate;

use crate::config::Route;
use crate::mcp::memory::Memory;
use crate::mcp::relay::Relay;
use crate::sender::Sender;

/// The most sessions of one route that are remembered. A forgotten one starts again from nothing.
const MOST_SESSIONS: usize = 4096;

/// A caller, and a name that is unique for that caller.
type Key = (Option<String>, String);

/// Every conversation on one route.
#[derive(Debug)]
pub(crate) struct Conversations {
    memory: Arc<Memory>,
    sessions: Mutex<LruCache<Key, Arc<Relay>>>,
    endpoints: Arc<Mutex<HashMap<Key, Endpoint>>>,
}

/// Where a client of the older HTTP+SSE transport posts. Its replies come on the stream that named this.
#[derive(Clone, Debug)]
pub(super) struct Endpoint {
    pub(super) relay: Arc<Relay>,
    /// Where the server wants those posts.
    pub(super) target: Uri,
    /// Takes Weir's own replies to that stream.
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
            memory: Arc::new(Memory::new(route.name.clone(), route.announce)),
            sessions: Mutex::new(LruCache::new(MOST_SESSIONS)),
            endpoints: Arc::default(),
        }
    }

    /// The relay of the request's session, and whether there is one. Without a session, ids are unique
    /// only within the exchange, which gets a relay to itself.
    pub(super) fn relay(
        &self,
        live: &Arc<LiveGate>,
        sender: &Sender,
        fields: &HeaderMap,
    ) -> (Arc<Relay>, bool) {
        let new = |flag| {
            Arc::new(Relay::new(Arc::clone(live), Arc::clone(&self.memory), sender.clone(), flag))
        };
        let Some(key) = session(sender, fields) else { return (new(None), false) };
        let mut sessions = self.sessions.lock();
        if let Some(relay) = sessions.get(&key) {
            return (Arc::clone(relay), true);
        }
        let relay =
            new(Some(serde_json::json!(["lists plain", self.memory.route, key]).to_string()));
        sessions.insert(key, Arc::clone(&relay));
        (relay, true)
    }

    pub(super) fn end_session(&self, sender: &Sender, fields: &HeaderMap) {
        if let Some(key) = session(sender, fields) {
            self.sessions.lock().remove(&key);
        }
    }

    /// The endpoint at this path and query under the route.
    pub(super) fn endpoint(&self, sender: &Sender, place: String) -> Option<Endpoint> {
        self.endpoints.lock().get(&(sender.caller.clone(), place)).cloned()
    }

    pub(super) fn registration(&self) -> Registration {
        Registration { endpoints: Arc::clone(&self.endpoints), key: None }
    }
}

impl Registration {
    pub(super) fn register(&mut self, place: String, endpoint: Endpoint) {
        self.withdraw();
        let key = (endpoint.relay.opener.caller.clone(), place);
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
fn session(sender: &Sender, fields: &HeaderMap) -> Option<Key> {
    Some((
        sender.caller.clone(),
        hex::encode(Sha256::digest(fields.get("mcp-session-id")?.as_bytes())),
    ))
}
