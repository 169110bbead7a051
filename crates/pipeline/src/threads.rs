//! Moves work that may block, or take long, off the async threads.

use std::any::Any;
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

/// Work on more bytes than this waits for a core, and runs at a low priority.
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
    static PERMITS: Cell<Option<SemaphorePermit<'static>>> = const { Cell::new(None) };
}

/// Work with its types erased. tokio's task is large, and would be compiled again for each closure.
type Job = Box<dyn FnOnce(Blocking) -> Output + Send>;
type Output = Box<dyn Any + Send>;

/// Runs `work` on the blocking pool.
pub async fn run<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> T {
    downcast(run_job(erase(work)).await)
}

/// Runs work whose time and memory grow with its size in `bytes`.
pub async fn run_sized<T: Send + 'static>(
    bytes: u64,
    work: impl FnOnce(Blocking) -> T + Send + 'static,
) -> T {
    downcast(run_sized_job(bytes, erase(work)).await)
}

/// Lets other work have this thread's permits, for work that is about to wait for long.
pub(crate) fn release_permits() {
    PERMITS.take();
}

/// Runs `work`, which may block, on a new thread of `scope`.
pub fn spawn_scoped<'s>(scope: &'s Scope<'s, '_>, work: impl FnOnce(Blocking) + Send + 's) {
    let span = Span::current();
    scope.spawn(move || span.in_scope(|| work(token())));
}

/// Runs a write to a spool.
pub async fn run_spill<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> T {
    downcast(run_job(with_permits(&SPILLS, 1, erase(work)).await).await)
}

#[expect(clippy::disallowed_methods, reason = "this crate asks only on threads that may block")]
pub(crate) fn token() -> Blocking {
    Blocking::assume()
}

fn erase<T: Send + 'static>(work: impl FnOnce(Blocking) -> T + Send + 'static) -> Job {
    Box::new(move |io| Box::new(work(io)))
}

fn downcast<T: 'static>(output: Output) -> T {
    *output.downcast().expect("a job returns what its work returned")
}

async fn run_job(job: Job) -> Output {
    let span = Span::current();
    let done = spawn_blocking(move || span.in_scope(|| job(token()))).await;
    match done.map_err(JoinError::try_into_panic) {
        Ok(output) => output,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}

async fn run_sized_job(bytes: u64, job: Job) -> Output {
    let job = match u32::try_from(bytes) {
        _ if bytes <= SMALL_BYTES => job,
        Ok(bytes @ ..=LARGE_BYTES) => with_permits(&MEDIUM_BYTES, bytes, job).await,
        _ => at_low_priority(with_permits(&LARGE_JOBS, 1, job).await),
    };
    run_job(job).await
}

/// Waits for `count` permits. A job goes on if its request is dropped, so they move with the job.
async fn with_permits(semaphore: &'static Semaphore, count: u32, job: Job) -> Job {
    let permits = semaphore.acquire_many(count).await.ok();
    Box::new(move |io| {
        PERMITS.set(permits);
        scopeguard::defer!(release_permits());
        job(io)
    })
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
fn at_low_priority(job: Job) -> Job {
    Box::new(|_| {
        let span = Span::current();
        let worker = thread::spawn(move || {
            lower_priority();
            span.in_scope(|| job(token()))
        });
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
