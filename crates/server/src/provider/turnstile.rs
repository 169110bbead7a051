//! Makes a session's next request wait for the usage of its last.
//!
//! A client may act on a model's last word while the report of its usage is still on the way.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use weir_store::SessionKey;

/// A provider that never sends its usage must not stall the agent.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Debug, Default)]
pub(crate) struct Turnstiles {
    /// How many of each session's turns are finished but not settled.
    unsettled: Mutex<HashMap<SessionKey, usize>>,
    settled: Condvar,
}

/// Holds a session's turnstile shut.
#[derive(Debug)]
pub(super) struct Shut(Arc<Turnstiles>, SessionKey);

impl Turnstiles {
    pub(super) fn shut(self: &Arc<Self>, session: SessionKey) -> Shut {
        *self.unsettled.lock().entry(session.clone()).or_default() += 1;
        Shut(Arc::clone(self), session)
    }

    /// Blocks until the session's finished turns are settled.
    pub(crate) fn pass(&self, session: &SessionKey) {
        self.settled.wait_while_for(
            &mut self.unsettled.lock(),
            |unsettled| unsettled.contains_key(session),
            LONGEST_WAIT,
        );
    }
}

impl Drop for Shut {
    fn drop(&mut self) {
        let mut unsettled = self.0.unsettled.lock();
        if let Some(others) =
            unsettled.remove(&self.1).map(|count| count - 1).filter(|&others| others > 0)
        {
            unsettled.insert(self.1.clone(), others);
        }
        self.0.settled.notify_all();
    }
}
