//! Runs queries on a few threads of their own, at a low priority.
//!
//! Nothing tells a costly query from a cheap one in advance. So each starts in the quick lane, and one
//! that outlasts [`QUICK_TIME`] moves to the slow lane. If that is full, the query stops and waits there
//! to start again. One result's queries get at most half of either lane.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::timeout;
use weir_cut::Interrupt;
use weir_store::ResultId;

use crate::threads;

const QUICK_TIME: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(crate) struct QueryPool {
    pub(crate) quick: Lane,
    pub(crate) slow: Lane,
}

#[derive(Debug)]
pub(crate) struct Lane {
    is_quick: bool,
    threads: Arc<Semaphore>,
    share: usize,
    shares: Mutex<HashMap<ResultId, Weak<Semaphore>>>,
}

/// The right to one thread of a lane.
#[derive(Debug)]
pub(crate) struct Permit {
    result: ResultId,
    is_quick: bool,
    _held: [OwnedSemaphorePermit; 2],
}

impl Default for QueryPool {
    fn default() -> Self {
        let share = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
        let lane = |is_quick| {
            let threads = Arc::new(Semaphore::new(2 * share));
            Lane { is_quick, threads, share, shares: Mutex::default() }
        };
        Self { quick: lane(true), slow: lane(false) }
    }
}

impl QueryPool {
    /// Runs `work`, and interrupts it if the future is dropped. `None` means that it has to start
    /// again in the slow lane.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        permit: Permit,
        work: impl FnOnce(&Interrupt) -> T + Send + 'static,
    ) -> Option<T> {
        let Permit { result, is_quick, .. } = permit;
        // The thread keeps the permit until it has really stopped.
        let permit = Arc::new(Mutex::new(permit));
        let (held, (sender, mut receiver)) = (Arc::clone(&permit), oneshot::channel());
        let _running = threads::spawn_query(work, move |outcome| {
            drop(held);
            let _ = sender.send(outcome);
        });
        let outcome = match timeout(QUICK_TIME, &mut receiver).await {
            Ok(outcome) => outcome,
            Err(_) if is_quick => {
                *permit.lock() = self.slow.try_enter(result)?;
                receiver.await
            }
            Err(_) => receiver.await,
        };
        Some(outcome.expect("a query panicked"))
    }
}

impl Lane {
    pub(crate) fn try_enter(&self, result: ResultId) -> Option<Permit> {
        let share = self.share_of(result).try_acquire_owned().ok()?;
        let thread = Arc::clone(&self.threads).try_acquire_owned().ok()?;
        Some(Permit { result, is_quick: self.is_quick, _held: [share, thread] })
    }

    pub(crate) async fn enter(&self, result: ResultId) -> Permit {
        const OPEN: &str = "nothing closes the semaphore";
        let share = self.share_of(result).acquire_owned().await.expect(OPEN);
        let thread = Arc::clone(&self.threads).acquire_owned().await.expect(OPEN);
        Permit { result, is_quick: self.is_quick, _held: [share, thread] }
    }

    fn share_of(&self, result: ResultId) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        shares.get(&result).and_then(Weak::upgrade).unwrap_or_else(|| {
            shares.retain(|_, share| share.strong_count() > 0);
            let share = Arc::new(Semaphore::new(self.share));
            shares.insert(result, Arc::downgrade(&share));
            share
        })
    }
}
