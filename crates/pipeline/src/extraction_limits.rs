//! Bounds the threads that wait for a model's answer, so that other calls go on meanwhile.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout_at;

/// How many agents' questions may run at once. Each has a thread of its own, and further ones queue.
const ASKS: usize = 32;

/// How many of Weir's own questions may run at once. Each holds up a thread that other calls need,
/// so further ones are not asked.
const UNPROMPTED: usize = 16;

#[derive(Debug)]
pub(crate) struct ExtractionLimits {
    asks: Arc<Semaphore>,
    unprompted: Arc<Semaphore>,
}

impl Default for ExtractionLimits {
    fn default() -> Self {
        Self {
            asks: Arc::new(Semaphore::new(ASKS)),
            unprompted: Arc::new(Semaphore::new(UNPROMPTED)),
        }
    }
}

impl ExtractionLimits {
    pub(crate) async fn enter_ask(&self, deadline: Instant) -> Option<OwnedSemaphorePermit> {
        timeout_at(deadline.into(), Arc::clone(&self.asks).acquire_owned()).await.ok()?.ok()
    }

    pub(crate) fn try_enter_unprompted(&self) -> Option<OwnedSemaphorePermit> {
        Arc::clone(&self.unprompted).try_acquire_owned().ok()
    }
}
