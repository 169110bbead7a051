//! The memory that one statement may take, and the interrupt that stops it.
//!
//! SQLite can limit only the heap of the whole process, and that limit would fail the store's writes
//! too. So statements run in short turns, and each is stopped once SQLite's heap has grown too much
//! during its own.

use std::sync::atomic::{AtomicI64, AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use crate::interrupt::Interrupt;

pub(super) const MAX_HEAP_BYTES: i64 = 16 << 20;

/// How many looks at the budget a turn lasts.
const CHECKS_PER_TURN: u32 = 256;

static QUEUE: Mutex<Queue> = Mutex::new(Queue { issued: 0, serving: 0 });
static TURN_ENDED: Condvar = Condvar::new();

/// Numbered tickets, since a mutex alone would let a statement take its turn straight back.
struct Queue {
    issued: u64,
    serving: u64,
}

/// Holds the turn from its start until it is dropped, except [`Self::between_turns`].
#[derive(Debug)]
pub(super) struct Budget {
    pub(super) interrupt: Interrupt,
    heap_ceiling: AtomicI64,
    checks: AtomicU32,
}

impl Budget {
    pub(super) fn start(interrupt: &Interrupt) -> Self {
        wait_for_turn();
        let heap_ceiling = (heap() + MAX_HEAP_BYTES).into();
        Self { interrupt: interrupt.clone(), heap_ceiling, checks: 0.into() }
    }

    pub(super) fn is_spent(&self) -> bool {
        if self.checks.fetch_add(1, Relaxed) % CHECKS_PER_TURN == CHECKS_PER_TURN - 1 {
            self.between_turns(|| ());
        }
        heap() > self.heap_ceiling.load(Relaxed) || self.interrupt.is_set()
    }

    /// Lets other statements run during `work`, which must not allocate through SQLite.
    pub(super) fn between_turns<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = heap();
        end_turn();
        let _resume = scopeguard::guard((), |()| {
            wait_for_turn();
            self.heap_ceiling.fetch_add(heap() - before, Relaxed);
        });
        work()
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        end_turn();
    }
}

fn wait_for_turn() {
    let mut queue = QUEUE.lock().unwrap_or_else(PoisonError::into_inner);
    let ticket = queue.issued;
    queue.issued += 1;
    drop(TURN_ENDED.wait_while(queue, |queue| queue.serving != ticket));
}

fn end_turn() {
    let mut queue = QUEUE.lock().unwrap_or_else(PoisonError::into_inner);
    queue.serving += 1;
    if queue.serving < queue.issued {
        TURN_ENDED.notify_all();
    }
}

#[expect(unsafe_code, reason = "rusqlite does not wrap this counter")]
fn heap() -> i64 {
    // SAFETY: The function takes no arguments, and reads a counter under SQLite's own lock.
    unsafe { rusqlite::ffi::sqlite3_memory_used() }
}
