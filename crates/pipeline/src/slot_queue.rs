//! The requests of one session that wait for a slot in this process.
//!
//! A waiter sleeps until it is decided. Whoever frees a slot hands it on in the same write, and one
//! task for the whole queue keeps its places and looks for slots that other processes have freed.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use weir_gate::{Blocking, Gate, SessionError, Slot};
use weir_session::{Decided, LEASE, Refusal, SlotDecision, SlotRequest};
use weir_store::SessionKey;

use crate::threads;

/// How often a queue looks for a slot that another process has freed.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// How often a slot or a place in the queue is renewed.
pub(crate) const RENEW_INTERVAL: Duration = LEASE.checked_div(4).unwrap();

type SlotOutcome = Result<SlotDecision, Refusal>;

/// A request is decided under the gate that it arrived under, so each gate has queues of its own.
/// The number is the gate's address.
type QueueKey = (usize, SessionKey);

/// The queues that a request waits in, or has a slot from.
#[derive(Debug, Default)]
pub(crate) struct Queues(Mutex<HashMap<QueueKey, Weak<Queue>>>);

#[derive(Debug)]
pub(crate) struct Queue {
    gate: Arc<Gate>,
    queues: Arc<Queues>,
    pub(crate) session: SessionKey,
    /// In the order of arrival. The lock is held across a call to the store, so a burst in one
    /// session waits here, and not in front of other sessions.
    waiters: Mutex<Vec<Waiter>>,
    watcher: OnceLock<AbortOnDropHandle<()>>,
    _unsettled: TaskTrackerToken,
}

#[derive(Debug)]
struct Waiter {
    request: SlotRequest,
    decision: oneshot::Sender<SlotOutcome>,
}

impl Queues {
    /// A queue counts among the unsettled `turns` for as long as it lasts.
    pub(crate) fn of(
        self: &Arc<Self>,
        gate: &Arc<Gate>,
        session: SessionKey,
        turns: &TaskTracker,
    ) -> Arc<Queue> {
        let mut queues = self.0.lock();
        let entry = queues.entry(key(gate, &session)).or_default();
        entry.upgrade().unwrap_or_else(|| {
            let queue = Arc::new(Queue {
                gate: Arc::clone(gate),
                queues: Arc::clone(self),
                session,
                waiters: Mutex::default(),
                watcher: OnceLock::new(),
                _unsettled: turns.token(),
            });
            *entry = Arc::downgrade(&queue);
            queue
        })
    }
}

impl Queue {
    /// Asks for a slot. If the answer is to wait, the decision goes to `decision` later. The sender
    /// is dropped instead if the store fails.
    pub(crate) fn request(
        &self,
        io: Blocking,
        request: SlotRequest,
        decision: oneshot::Sender<SlotOutcome>,
    ) -> Result<SlotDecision, SessionError> {
        let mut waiters = self.waiters.lock();
        let answer = self.gate.sessions(io).request_slot(&self.session, &request)?;
        if answer == SlotDecision::Wait {
            waiters.push(Waiter { request, decision });
        }
        Ok(answer)
    }

    /// Has `release` free the slot or the place `id`, and wakes the requests that it decided.
    pub(crate) fn hand_on(&self, id: u64, release: impl FnOnce(Slot<'_>) -> Vec<Decided>) {
        let mut waiters = self.waiters.lock();
        let decided = release(Slot { id, waiting: &still_waiting(&mut waiters) });
        wake(&mut waiters, decided);
    }

    /// Starts the task that looks after the waiters, unless it runs already.
    pub(crate) fn watch(self: &Arc<Self>) {
        self.watcher
            .get_or_init(|| AbortOnDropHandle::new(tokio::spawn(watch(Arc::downgrade(self)))));
    }

    fn poll(&self, io: Blocking, renews: bool) {
        let (sessions, mut waiters) = (self.gate.sessions(io), self.waiters.lock());
        let polled = match &still_waiting(&mut waiters)[..] {
            [] => return,
            waiting if renews => sessions.renew_queue(&self.session, waiting),
            waiting => sessions.poll_queue(&self.session, waiting),
        };
        match polled {
            Ok(decided) => wake(&mut waiters, decided),
            // Each request then asks for itself, and meets the failure as its mode says.
            Err(_) => waiters.clear(),
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let (key, mut queues) = (key(&self.gate, &self.session), self.queues.0.lock());
        // A new queue may have taken the key already.
        if queues.get(&key).is_some_and(|queue| queue.strong_count() == 0) {
            queues.remove(&key);
        }
    }
}

async fn watch(queue: Weak<Queue>) {
    let mut renewed = Instant::now();
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let Some(queue) = queue.upgrade() else { return };
        let renews = renewed.elapsed() >= RENEW_INTERVAL;
        if renews {
            renewed = Instant::now();
        }
        threads::run(move |io| queue.poll(io, renews)).await;
    }
}

fn key(gate: &Gate, session: &SessionKey) -> QueueKey {
    (std::ptr::from_ref(gate).addr(), session.clone())
}

/// Forgets the requests whose clients have hung up. Each of those frees its own place.
fn still_waiting(waiters: &mut Vec<Waiter>) -> Vec<&SlotRequest> {
    waiters.retain(|waiter| !waiter.decision.is_closed());
    waiters.iter().map(|waiter| &waiter.request).collect()
}

fn wake(waiters: &mut Vec<Waiter>, decided: Vec<Decided>) {
    for Decided { id, decision } in decided {
        if let Some(at) = waiters.iter().position(|waiter| waiter.request.id == id) {
            // If the client has just hung up, its guard frees the slot.
            let _ = waiters.remove(at).decision.send(decision);
        }
    }
}
