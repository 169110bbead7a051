//! The places that receipts go to. [`Recorder::new`](crate::Recorder::new) lists them.

mod destination;
mod metrics;
mod receipt_log;
mod trace_log;

use std::fmt::Debug;
use std::io;

pub use self::destination::Destination;
pub(crate) use self::destination::with_rotations;
pub(crate) use self::metrics::{Facts, LabelValues, Metrics};
pub use self::metrics::{Gauges, StoreHealth};
pub(crate) use self::receipt_log::ReceiptLog;
pub(crate) use self::trace_log::TraceLog;
use crate::receipt::Receipt;

pub trait Sink: Debug + Send + Sync {
    /// Takes a receipt. This runs on the request path, so it must not block.
    fn record(&self, receipt: &Receipt<'_>);

    /// Takes a receipt, and blocks until it would survive a crash.
    fn record_durably(&self, receipt: &Receipt<'_>) -> io::Result<()> {
        self.record(receipt);
        Ok(())
    }

    /// As [`Self::flush`], but on the request path, so it must give up soon.
    fn wait_for_writer(&self) {}

    /// Blocks until buffered receipts are written.
    fn flush(&self) {}
}
