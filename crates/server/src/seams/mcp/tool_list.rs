//! Whether the client's latest list of tools still holds.

use parking_lot::Mutex;
use weir_gate::Notes;

#[derive(Debug)]
pub(super) struct ToolList {
    /// The store's key for `is_stale`, if the conversation can outlive this process.
    store_key: Option<String>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    /// The list has the server's output schemas. `None` until read from the store.
    is_stale: Option<bool>,
    may_notify: bool,
}

impl ToolList {
    pub(super) fn new(store_key: Option<String>) -> Self {
        let state = State { is_stale: store_key.is_none().then_some(false), may_notify: true };
        Self { store_key, state: Mutex::new(state) }
    }

    pub(super) fn is_stale(&self, notes: Notes<'_>) -> bool {
        let known = self.state.lock().is_stale;
        let stored = || self.store_key.as_deref().is_some_and(|key| notes.flag(key));
        let is_stale = known.unwrap_or_else(stored);
        *self.state.lock().is_stale.get_or_insert(is_stale)
    }

    /// Records that the client has listed its tools.
    pub(super) fn record(&self, notes: Notes<'_>, is_stale: bool, stateless: bool) {
        if self.is_stale(notes) != is_stale
            && let Some(key) = &self.store_key
        {
            notes.set_flag(key, is_stale);
        }
        // A stateless client takes notifications only under a subscription, which is the server's.
        *self.state.lock() = State { is_stale: Some(is_stale), may_notify: !stateless };
    }

    /// Whether the client may be notified, which it is once for each list.
    pub(super) fn take_notification(&self) -> bool {
        std::mem::take(&mut self.state.lock().may_notify)
    }
}
