//! Writes receipts in batches, off the request path.

use std::io;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use prometheus::IntCounter;

use super::Sink;
use super::destination::{Destination, Durability};
use crate::receipt::Receipt;

/// How long a receipt waits for others to share its write.
const LINGER: Duration = Duration::from_millis(25);

/// How long one write may hold up requests. After that, none waits until the write is done.
const WRITE_TIMEOUT: Duration = Duration::from_secs(1);

/// The most bytes that may wait. Past this, receipts are dropped and counted, and no request is held up.
const BACKLOG: usize = 8 * 1024 * 1024;

#[derive(Debug)]
pub(crate) struct ReceiptLog(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    queue: Mutex<Queue>,
    /// Wakes the writer.
    filled: Condvar,
    /// Wakes those who wait for the writer.
    written: Condvar,
    /// Held for the length of a write, so that batches stay in order.
    destination: Mutex<Destination>,
    dropped: IntCounter,
}

#[derive(Debug, Default)]
struct Queue {
    lines: Vec<u8>,
    count: u64,
    /// A request is waiting for these lines.
    is_urgent: bool,
    /// When the write in progress began.
    writing_since: Option<Instant>,
    batches_written: u64,
    closed: bool,
}

impl ReceiptLog {
    pub(crate) fn start(destination: Destination, dropped: IntCounter) -> Self {
        let shared = Arc::new(Shared {
            queue: Mutex::default(),
            filled: Condvar::new(),
            written: Condvar::new(),
            destination: Mutex::new(destination),
            dropped,
        });
        let writer = Arc::clone(&shared);
        thread::spawn(move || {
            while writer.wait_for_work() {
                writer.flush();
            }
        });
        Self(shared)
    }
}

impl Sink for ReceiptLog {
    fn record(&self, receipt: &Receipt<'_>) {
        let mut queue = self.0.queue.lock();
        if queue.lines.len() >= BACKLOG {
            return self.0.dropped.inc();
        }
        serde_json::to_writer(&mut queue.lines, receipt).expect("a receipt has only string keys");
        queue.lines.push(b'\n');
        queue.count += 1;
        if queue.count == 1 {
            self.0.filled.notify_one();
        }
    }

    fn wait_for_writer(&self) {
        let mut queue = self.0.queue.lock();
        let batches = u64::from(queue.writing_since.is_some()) + u64::from(queue.count > 0);
        let target = queue.batches_written + batches;
        let deadline = queue.writing_since.unwrap_or_else(Instant::now) + WRITE_TIMEOUT;
        queue.is_urgent = queue.count > 0;
        self.0.filled.notify_one();
        self.0.written.wait_while_until(&mut queue, |it| it.batches_written < target, deadline);
    }

    fn flush(&self) {
        self.0.flush();
    }

    fn record_durably(&self, receipt: &Receipt<'_>) -> io::Result<()> {
        let line = [serde_json::to_vec(receipt)?, vec![b'\n']].concat();
        self.0.flush();
        self.0.destination.lock().write(&line, Durability::Synced)
    }
}

impl Drop for ReceiptLog {
    fn drop(&mut self) {
        self.0.flush();
        self.0.queue.lock().closed = true;
        self.0.filled.notify_one();
    }
}

impl Shared {
    fn wait_for_work(&self) -> bool {
        let mut queue = self.queue.lock();
        self.filled.wait_while(&mut queue, |queue| queue.count == 0 && !queue.closed);
        self.filled.wait_while_for(&mut queue, |queue| !queue.is_urgent && !queue.closed, LINGER);
        !queue.closed
    }

    fn flush(&self) {
        let destination = self.destination.lock();
        let (lines, count) = {
            let mut queue = self.queue.lock();
            (queue.is_urgent, queue.writing_since) = (false, Some(Instant::now()));
            // The next batch is likely to be as large, and growing to that by steps would copy it.
            let next = Vec::with_capacity(queue.lines.len());
            (std::mem::replace(&mut queue.lines, next), std::mem::take(&mut queue.count))
        };
        if count > 0
            && let Err(error) = destination.write(&lines, Durability::Cached)
        {
            tracing::error!(%error, count, "cannot write receipts");
            self.dropped.inc_by(count);
        }
        let mut queue = self.queue.lock();
        queue.writing_since = None;
        queue.batches_written += 1;
        self.written.notify_all();
    }
}
