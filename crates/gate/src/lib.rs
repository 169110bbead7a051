//! Weir's gate: applies a policy to results and continuations.
//!
//! A seam finds a call and asks [`Gate::admit`] for a [`Ticket`]. It pours the result into the
//! ticket's [`Intake`], and [`Ticket::judge`] says what to send. Later pages come from
//! [`Gate::read`]. Each of these paths ends in exactly one receipt, and the metrics derive from it.
//!
//! The gate is synchronous. What may wait for the disk says so.

mod admission;
mod capture;
mod continuation;
mod decision;
mod delegation;
mod form;
mod forms;
mod gate;
mod intake;
mod judge;
mod live;
mod metrics;
mod mode;
mod models;
mod orchestration;
mod receipt;
mod receipt_log;
mod record;
mod refusal;
mod result;
mod result_events;
mod session_events;
mod sessions;
mod settings;
mod ticket;
mod token;
mod tool_costs;
mod weigh;

pub use admission::{Admission, Call, Change};
pub use capture::{Capture, Provenance};
pub use continuation::{Answer, Read, Reader};
pub use decision::{Decision, Reason};
pub use delegation::SessionError;
pub use form::Form;
pub use forms::{FormsUnavailable, Identity};
pub use gate::{Gate, today};
pub use intake::Intake;
pub use judge::Weighed;
pub use live::{LiveGate, ModeError, ReloadError};
pub use mode::{ModeSource, PolicyIdentity, Standing};
pub use models::Models;
pub use orchestration::{Orchestrator, Order};
pub use receipt::{ReceiptId, Seam};
pub use receipt_log::Destination;
pub use refusal::ReadError;
pub use result::{About, Packaging, Reply, Verdict};
pub use session_events::{BYTES_PER_TOKEN, Milestone};
pub use sessions::{ModelCall, Settled};
pub use settings::{Issuer, Regime, Settings, Storage};
pub use ticket::Ticket;
pub use token::{Secret, WeakSecret};
pub use tool_costs::ToolCost;
