//! The async runtime, for the commands that need one.

use std::io;
use std::num::NonZeroUsize;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

/// A runtime with this many threads, or one for each core.
pub(crate) fn with_workers(workers: Option<NonZeroUsize>) -> io::Result<Runtime> {
    match workers.map_or_else(std::thread::available_parallelism, Ok)?.get() {
        1 => single(),
        workers => Builder::new_multi_thread().worker_threads(workers).enable_all().build(),
    }
}

pub(crate) fn single() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

/// Notified at each SIGHUP, which from this call on does not kill the process.
pub(crate) fn hang_ups() -> io::Result<Arc<Notify>> {
    let (mut signals, notified) = (signal(SignalKind::hangup())?, Arc::new(Notify::new()));
    let notify = Arc::clone(&notified);
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            notify.notify_one();
        }
    });
    Ok(notified)
}

/// Ends at the first SIGTERM or SIGINT. From this call on, neither kills the process.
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
