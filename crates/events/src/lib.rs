//! What Weir records, and where the records go.
//!
//! An [`Event`] says what happened. The [`Recorder`] wraps it in a [`Receipt`], which adds an id,
//! the time, the policy and the mode, and hands that to every [`Sink`]: the receipts' file, the
//! Prometheus metrics and the log. No event holds a payload, argument, query, credential or token.
//!
//! A command has no port for its metrics, so a [`Follower`] or a [`Textfile`] counts its receipts.

mod decision;
mod event;
mod follow;
mod receipt;
mod recorder;
mod sinks;

pub use decision::{Decision, Reason};
pub use event::*;
pub use follow::{Follower, Textfile, UnreadableFile, file_head, open_receipts};
pub use receipt::{PolicyIdentity, Receipt, ReceiptId};
pub use recorder::Recorder;
pub use sinks::{Destination, Gauges, Sink, StoreHealth};
