//! Runs work that may wait for the disk, or take long, off the async threads.

use std::sync::LazyLock;
use std::thread;

use tokio::sync::Semaphore;
use tokio::task::{JoinError, spawn_blocking};
use tracing::Span;

/// Work on more bytes than this takes its turn, and gives way to small calls.
const LARGE: u32 = 4 * 1024 * 1024;

/// Work on no more than this never waits for other work.
const SMALL: u32 = 64 * 1024;

/// More large cuts than cores would finish no sooner, and each has a copy of its result in memory.
static LARGE_LANES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(thread::available_parallelism().map_or(1, usize::from)));

/// The bytes of smaller work that may be under way, since each of those has its copies too.
static SMALLER_BYTES: Semaphore = Semaphore::const_new(4 * LARGE as usize);

/// Without a bound, each large result that is arriving would have a thread of its own.
static DISK_LANES: Semaphore = Semaphore::const_new(4);

pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = Span::current();
    match spawn_blocking(move || span.in_scope(work)).await.map_err(JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// For work whose time and memory go with its size in `bytes`.
pub(crate) async fn sized<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    match u32::try_from(bytes) {
        Ok(..=SMALL) => off_thread(work).await,
        Ok(bytes @ ..=LARGE) => in_lanes(&SMALLER_BYTES, bytes, work).await,
        _ => in_lanes(&LARGE_LANES, 1, || humbly(work)).await,
    }
}

/// For a write to a spool.
pub(crate) async fn spilling<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    in_lanes(&DISK_LANES, 1, work).await
}

async fn in_lanes<T: Send + 'static>(
    lanes: &'static Semaphore,
    count: u32,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    // The work goes on if its request is dropped, so the lane goes with the work.
    let lane = lanes.acquire_many(count).await;
    off_thread(move || {
        let _lane = lane;
        work()
    })
    .await
}

/// Runs `work` at a low priority. That cannot be raised again, so it gets a thread of its own.
fn humbly<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let span = Span::current();
    let worker = thread::spawn(move || {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
        span.in_scope(work)
    });
    worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
