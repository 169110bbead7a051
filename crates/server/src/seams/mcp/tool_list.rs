//! Whether the client's latest list of tools still holds, and whether the client may be told.

use std::sync::OnceLock;

use parking_lot::Mutex;
use weir_gate::Notes;

#[derive(Debug)]
pub(super) struct ToolList {
    /// The store's key for `is_stale`, if the conversation can outlive this process.
    store_key: OnceLock<String>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// The list has the server's output schemas. `None` until read from the store.
    is_stale: Option<bool>,
    may_notify: bool,
    /// The handshake did not declare `listChanged`.
    is_undeclared: bool,
}

impl ToolList {
    pub(super) fn new(store_key: Option<String>) -> Self {
        let is_stale = store_key.is_none().then_some(false);
        let state = State { is_stale, may_notify: true, is_undeclared: false };
        Self { store_key: store_key.map(OnceLock::from).unwrap_or_default(), state: state.into() }
    }

    /// Names the conversation that a handshake has just opened.
    pub(super) fn set_store_key(&self, key: String) {
        self.store_key.get_or_init(|| key);
    }

    pub(super) fn is_stale(&self, notes: Notes<'_>) -> bool {
        let known = self.state.lock().is_stale;
        let stored = || self.store_key.get().is_some_and(|key| notes.flag(key));
        let is_stale = known.unwrap_or_else(stored);
        *self.state.lock().is_stale.get_or_insert(is_stale)
    }

    /// Records that the client has listed its tools.
    pub(super) fn record(&self, notes: Notes<'_>, is_stale: bool, stateless: bool) {
        if self.is_stale(notes) != is_stale
            && let Some(key) = self.store_key.get()
        {
            notes.set_flag(key, is_stale);
        }
        let mut state = self.state.lock();
        state.is_stale = Some(is_stale);
        // A stateless client takes notifications only under a subscription, which is the server's.
        state.may_notify = !stateless;
    }

    /// Records that the handshake did not declare `listChanged`, so the client expects no notification.
    pub(super) fn record_undeclared(&self, notes: Notes<'_>) {
        self.state.lock().is_undeclared = true;
        if let Some(key) = self.undeclared_key() {
            notes.set_flag(&key, true);
        }
    }

    /// Whether the client may be notified, which it is once for each list.
    pub(super) fn take_notification(&self, notes: Notes<'_>) -> bool {
        let may_notify = {
            let mut state = self.state.lock();
            std::mem::take(&mut state.may_notify) && !state.is_undeclared
        };
        may_notify && !self.undeclared_key().is_some_and(|key| notes.flag(&key))
    }

    fn undeclared_key(&self) -> Option<String> {
        self.store_key.get().map(|key| format!("{key} undeclared"))
    }
}
