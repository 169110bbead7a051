//! Finds the conversation that an HTTP request belongs to.

use std::collections::HashMap;
use std::sync::Arc;

use hashlink::LruCache;
use http::{HeaderMap, Uri};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use weir_hash::sha256;
use weir_pipeline::Pipeline;

use super::address::Address;
use crate::config::Route;
use crate::requester::Requester;
use crate::seams::mcp::client::ClientIdentity;
use crate::seams::mcp::own_session::{self, SESSION_ID};
use crate::seams::mcp::relay::Relay;
use crate::seams::mcp::server_state::ServerState;

/// The most sessions of one route that are remembered. An evicted session gets a new relay.
const MAX_SESSIONS: usize = 4096;

/// A caller, and a name that is unique for that caller.
type Key = (Option<String>, String);

#[derive(Debug)]
pub(crate) struct Conversations {
    server: Arc<ServerState>,
    pub(super) address: Address,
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
            address: Address::new(route.upstream.path()),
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
        let new = |store_key| {
            Arc::new(Relay::new(
                pipeline.clone(),
                Arc::clone(&self.server),
                requester.clone(),
                store_key,
            ))
        };
        let Some(key) = session(requester, headers) else { return (new(None), false) };
        let mut sessions = self.sessions.lock();
        if let Some(relay) = sessions.get(&key) {
            return (Arc::clone(relay), true);
        }
        let relay = new(Some(self.store_key(&key)));
        sessions.insert(key, Arc::clone(&relay));
        (relay, true)
    }

    /// Carries what the handshake in `relay` settles over to the client's later requests.
    /// `headers` are those of the handshake's response.
    pub(super) async fn introduce(&self, relay: &Relay, headers: &mut HeaderMap) {
        let key = session(&relay.opener, headers).map(|session| self.store_key(&session));
        if let Some(key) = &key {
            relay.tool_list.set_store_key(key.clone());
        }
        let Some(client) = relay.client.get() else { return };
        if let Some(key) = key {
            let store = move |pipeline: &_, io| ClientIdentity::store(pipeline, io, &key, client);
            relay.pipeline().run(store).await;
        } else if relay.lists_for_pages() {
            own_session::issue(headers, client);
        }
    }

    fn store_key(&self, session: &Key) -> String {
        serde_json::json!(["lists plain", self.server.route, session]).to_string()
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
    Some((requester.caller.clone(), hex::encode(sha256(headers.get(SESSION_ID)?.as_bytes()))))
}
