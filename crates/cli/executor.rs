//! The async runtime, for the commands that need one.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

/// The most threads that wait for the store or cut results. Further work queues.
const BLOCKING_THREADS: usize = 64;

/// A runtime with `workers` threads, or one for each core.
pub(crate) fn with_workers(workers: Option<NonZeroUsize>) -> io::Result<Runtime> {
    match workers.map_or_else(std::thread::available_parallelism, Ok)?.get() {
        1 => current_thread(),
        workers => Builder::new_multi_thread()
            .worker_threads(workers)
            .max_blocking_threads(BLOCKING_THREADS)
            .enable_all()
            .build(),
    }
}

/// Raises the limit on descriptors as far as the system allows, which on macOS is less than the hard
/// limit. The usual 256 or 1,024 is below `limits.connections`.
pub(crate) fn raise_file_limit() {
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "cannot raise the limit on open files; raise it with `ulimit -n`");
    }
}

pub(crate) fn current_thread() -> io::Result<Runtime> {
    Builder::new_current_thread().max_blocking_threads(BLOCKING_THREADS).enable_all().build()
}

/// Notified at each SIGHUP, which from this call on does not kill the process.
pub(crate) fn sighups() -> io::Result<Arc<Notify>> {
    let (mut signals, notified) = (signal(SignalKind::hangup())?, Arc::new(Notify::new()));
    let notify = Arc::clone(&notified);
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            notify.notify_one();
        }
    });
    Ok(notified)
}

/// Completes at the first SIGTERM or SIGINT. From this call on, neither kills the process.
pub(crate) fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
