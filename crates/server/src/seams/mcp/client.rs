//! Which client a conversation is with, where that changes what Weir may send.

use parking_lot::Mutex;
use weir_pipeline::{Blocking, Pipeline};
use weir_wire::mcp::KnownClient;

const TOPIC: &str = "mcp client";

#[derive(Debug)]
pub(super) struct ClientIdentity(Mutex<State>);

#[derive(Debug)]
enum State {
    /// Another process may have seen the handshake, and left a note under this key.
    Unread(String),
    Read(Option<KnownClient>),
}

impl ClientIdentity {
    pub(super) fn new(store_key: Option<String>) -> Self {
        Self(Mutex::new(store_key.map_or(State::Read(None), State::Unread)))
    }

    /// Leaves a note for whichever process serves the conversation `store_key`.
    pub(super) fn store(pipeline: &Pipeline, io: Blocking, store_key: &str, client: KnownClient) {
        pipeline.gate().notes(io).put(None, TOPIC, store_key, client.name());
    }

    /// Reads any note, once.
    pub(super) fn load(&self, pipeline: &Pipeline, io: Blocking) {
        let key = match &*self.0.lock() {
            State::Unread(key) => key.clone(),
            State::Read(_) => return,
        };
        let name = pipeline.gate().notes(io).get(None, TOPIC, &key);
        let client = name.as_deref().and_then(KnownClient::named);
        *self.0.lock() = State::Read(client);
    }

    pub(super) fn set(&self, client: KnownClient) {
        *self.0.lock() = State::Read(Some(client));
    }

    pub(super) fn get(&self) -> Option<KnownClient> {
        if let State::Read(client) = *self.0.lock() { client } else { None }
    }

    /// A reply that holds a page, in a form that the client accepts.
    pub(super) fn adapt(&self, reply: String) -> String {
        KnownClient::adapt(self.get(), reply)
    }
}
