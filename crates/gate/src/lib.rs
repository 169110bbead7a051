//! Weir's rules about results and sessions, and the services that apply them to the store.
//!
//! - [`decision`] is pure: the terms, a call and its result in; a plan out.
//! - A [`Gate`] is one policy in one mode, with the store and the recorder of events.
//! - [`Results`] stores cut results and serves their later pages.
//! - [`Sessions`] meters turns and holds sub-agents and calls to their budgets. [`Tasks`] and
//!   [`Notes`] are its smaller siblings.
//! - [`Control`] changes the mode and the policy of a running process.
//!
//! Everything is synchronous, and a service can be had only with a [`Blocking`] token. The
//! `weir-pipeline` crate calls these in order, on the right threads.

mod blocking;
mod call;
mod config;
mod control;
pub mod decision;
mod extraction;
mod extractor;
mod gate;
mod mode;
mod notes;
mod result;
mod results;
mod session_cache;
mod sessions;
mod token;

pub use blocking::Blocking;
pub use call::{Admission, Call, ModelCall};
pub use config::{GateConfig, Issuer, Models, Settings, Storage, ToolCost};
pub use control::{Control, ModeError};
pub use extractor::{Completion, ExtractionError, Extractor, Prompt};
pub use gate::{Gate, today};
pub use mode::ModeStatus;
pub use notes::Notes;
pub use result::{Packaging, Recipient, Reply, ResultMeta};
pub use results::{
    CommittedResult, Form, FormKey, NewForm, PendingResult, ReadError, ReadRequest, Reader,
    Reservation, Results, StoreQuota,
};
pub use sessions::{Orchestrator, SessionError, Sessions, Slot, TaskCommand, Tasks, TurnOutcome};
pub use token::{Secret, WeakSecret};

fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only string keys")
}

/// Logs the error of a store call that its caller can do without.
fn log_failure<T>(action: &str, result: Result<T, weir_store::StoreError>) -> Option<T> {
    result.inspect_err(|error| tracing::error!(%error, "cannot {action}")).ok()
}
