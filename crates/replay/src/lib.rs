//! Weir's offline tools, which show what a policy does before it is enforced.
//!
//! [`replay`] takes a [`Corpus`] through the real gate in each mode, and [`drift`] compares the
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
mod selfcheck;
mod suggest;
mod transcript;

pub use corpus::Corpus;
pub use curve::{Curve, CurvePoint};
pub use drift::{Drift, drift};
pub use error::ReplayError;
pub use replay::{Replay, replay};
pub use run::{Run, Totals};
pub use selfcheck::{Selfcheck, selfcheck};
pub use suggest::Traffic;
pub use transcript::{Conversation, Conversations, RecordedResult, Turn};
