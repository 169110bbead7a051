//! The time and the memory that one statement may take.
//!
//! SQLite can limit only the heap of the whole process, and that limit would fail the store's writes
//! too. So statements take turns, and each is stopped once SQLite's heap has grown too much.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub(super) const MAX_TIME: Duration = Duration::from_secs(10);
pub(super) const MAX_HEAP_BYTES: i64 = 16 << 20;

static TURN: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug)]
pub(super) struct Budget {
    deadline: Instant,
    heap_ceiling: i64,
}

impl Budget {
    /// Waits for the statements before this one. The turn lasts as long as the guard.
    pub(super) fn start(time: Duration) -> (Self, MutexGuard<'static, ()>) {
        let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        (Self { deadline: Instant::now() + time, heap_ceiling: heap() + MAX_HEAP_BYTES }, turn)
    }

    pub(super) fn is_late(self) -> bool {
        Instant::now() >= self.deadline
    }

    pub(super) fn is_spent(self) -> bool {
        heap() > self.heap_ceiling || self.is_late()
    }
}

#[expect(unsafe_code, reason = "rusqlite does not wrap this counter")]
fn heap() -> i64 {
    // SAFETY: The function takes no arguments, and reads a counter under SQLite's own lock.
    unsafe { rusqlite::ffi::sqlite3_memory_used() }
}
