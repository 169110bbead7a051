//! Weir's offline tools, which show what a policy does before it is enforced.
//!
//! [`replay`] takes a [`Corpus`] through the real gate in each mode, and a [`Comparison`] compares the
//! [`Run`] with an earlier one. [`selfcheck`] drives the same gate with fixed calls, and [`Traffic`]
//! turns receipts into rules.

mod corpus;
mod curve;
mod drift;
mod error;
mod evidence;
mod harness;
mod html;
mod publish;
mod reader;
mod replay;
mod run;
mod saved;
mod selfcheck;
mod suggest;
mod transcript;
mod unmatched;

pub use corpus::Corpus;
pub use curve::{Curve, CurvePoint};
pub use drift::{Comparison, Drift, DriftKind};
pub use error::ReplayError;
pub use replay::{Replay, replay};
pub use run::{Run, Totals};
pub use selfcheck::{Selfcheck, selfcheck};
pub use suggest::{CapChoice, Traffic};
pub use transcript::{Conversation, Conversations, RecordedResult, Turn};
pub use unmatched::UnmatchedRule;
