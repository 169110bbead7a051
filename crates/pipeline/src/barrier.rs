//! Makes a session's next request wait for the usage of its last turn.
//!
//! A client may act on a model's last event while the report of its usage is still on the way.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use weir_store::SessionKey;

/// A provider that never sends its usage must not stall the agent.
const MAX_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct UsageBarrier {
    /// How many of each session's turns are finished and not yet recorded.
    pending: Mutex<HashMap<SessionKey, usize>>,
    recorded: Condvar,
}

/// Holds a session's requests back until it is dropped.
#[derive(Debug)]
pub(crate) struct PendingUsage(Arc<UsageBarrier>, SessionKey);

impl UsageBarrier {
    pub(crate) fn hold(self: &Arc<Self>, session: SessionKey) -> PendingUsage {
        *self.pending.lock().entry(session.clone()).or_default() += 1;
        PendingUsage(Arc::clone(self), session)
    }

    pub(crate) fn wait(&self, session: &SessionKey) {
        let mut pending = self.pending.lock();
        self.recorded.wait_while_for(&mut pending, |all| all.contains_key(session), MAX_WAIT);
    }
}

impl Drop for PendingUsage {
    fn drop(&mut self) {
        let Self(barrier, session) = self;
        let mut pending = barrier.pending.lock();
        if let Some(count @ 2..) = pending.remove(session) {
            pending.insert(session.clone(), count - 1);
        }
        barrier.recorded.notify_all();
    }
}
