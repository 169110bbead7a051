//! Moves work that may block, or take long, off the async threads.

use std::cell::Cell;
use std::sync::LazyLock;
use std::thread::{self, Scope};

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::{JoinError, spawn_blocking};
use tracing::Span;
use weir_cut::Interrupt;
use weir_gate::Blocking;

/// Work on up to this many bytes never waits for other work, and may stay on an async thread if it
/// does no I/O.
pub(crate) const SMALL_BYTES: u64 = 64 * 1024;

/// Work on more bytes than this takes its turn, and runs at a low priority.
const LARGE_BYTES: u32 = 4 * 1024 * 1024;

/// More large cuts than cores would finish no sooner, and each has a copy of its result in memory.
static LARGE_JOBS: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, usize::from)));

/// Bounds the bytes of medium jobs together, since each of those has its copies too.
static MEDIUM_BYTES: Semaphore = Semaphore::const_new(4 * LARGE_BYTES as usize);

/// Without a bound, each large body that is arriving would have a thread of its own.
static SPILLS: Semaphore = Semaphore::const_new(4);

thread_local! {
    /// The permits of the work that this thread is doing.
    static TURN: Cell<Option<SemaphorePermit<'static>>> = const { Cell::new(None) };
}

/// Runs `work` on the blocking pool.
pub async fn run<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> T {
    let span = Span::current();
    let done = spawn_blocking(move || span.in_scope(|| work(token()))).await;
    match done.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// Runs work whose time and memory grow with its size in `bytes`.
pub async fn run_sized<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce(Blocking) -> T + Send + 'static,
) -> T {
    match u32::try_from(bytes) {
        _ if bytes <= SMALL_BYTES => run(work).await,
        Ok(bytes @ ..=LARGE_BYTES) => with_permits(&MEDIUM_BYTES, bytes, work).await,
        _ => {
            let permit = LARGE_JOBS.acquire().await.ok();
            run(|_| at_low_priority(|io| holding(permit, || work(io)))).await
        }
    }
}

/// Lets other work have this thread's turn, for work that is about to wait for long.
pub(crate) fn give_up_turn() {
    TURN.take();
}

/// Runs `work`, which may block, on a new thread of `scope`.
pub fn spawn_scoped<'s>(scope: &'s Scope<'s, '_>, work: impl FnOnce(Blocking) + Send + 's) {
    let span = Span::current();
    scope.spawn(move || span.in_scope(|| work(token())));
}

/// Runs a write to a spool.
pub async fn run_spill<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> T {
    with_permits(&SPILLS, 1, work).await
}

#[expect(clippy::disallowed_methods, reason = "this crate asks only on threads that may block")]
pub(crate) fn token() -> Blocking {
    Blocking::assume()
}

async fn with_permits<T: Send + 'static>(
    semaphore: &'static Semaphore,
    count: u32,
    work: impl FnOnce(Blocking) -> T + Send + 'static,
) -> T {
    // The work goes on if its request is dropped, so the permits move with the work.
    let permits = semaphore.acquire_many(count).await.ok();
    run(move |io| holding(permits, || work(io))).await
}

fn holding<T>(permits: Option<SemaphorePermit<'static>>, work: impl FnOnce() -> T) -> T {
    TURN.set(permits);
    scopeguard::defer!(give_up_turn());
    work()
}

/// Starts `work` on a new thread of low priority, and gives its outcome to `done`. Dropping the guard
/// interrupts the work.
pub(crate) fn spawn_query<T>(
    work: impl FnOnce(&Interrupt) -> T + Send + 'static,
    done: impl FnOnce(T) + Send + 'static,
) -> impl Send {
    let interrupt = Interrupt::default();
    let guard = scopeguard::guard(interrupt.clone(), |interrupt| interrupt.set());
    thread::spawn(move || {
        lower_priority();
        done(work(&interrupt));
    });
    guard
}

fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}

/// A thread's priority cannot be raised again, so the work gets a thread of its own.
fn at_low_priority<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> T {
    let span = Span::current();
    let worker = thread::spawn(move || {
        lower_priority();
        span.in_scope(|| work(token()))
    });
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
