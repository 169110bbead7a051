//! Weir's offline tools, which show what a policy does before it is enforced.
//!
//! A [`Replayer`] takes a [`Corpus`] or conversations through the real gate in each mode, and a [`Comparison`] compares the
//! [`Run`] with an earlier one. [`selfcheck`] drives the same gate with fixed calls, and [`Traffic`]
//! turns receipts into rules.

mod case_result;
mod context;
mod corpus;
mod curve;
mod drift;
mod error;
mod evidence;
mod figures;
mod harness;
mod html;
mod mode_run;
mod publish;
mod reader;
mod replay;
mod rows;
mod run;
mod samples;
mod saved;
mod selfcheck;
mod suggest;
mod totals;
mod transcript;
mod trial;
mod unmatched;
mod verdict;

pub use context::{ContextTotals, Load};
pub use corpus::Corpus;
pub use curve::{Curve, CurvePoint};
pub use drift::{Comparison, Drift, DriftKind};
pub use error::ReplayError;
pub use replay::{Replay, Replayer};
pub use run::Run;
pub use selfcheck::{Selfcheck, selfcheck};
pub use suggest::{CapChoice, Traffic};
pub use totals::Totals;
pub use transcript::{Conversation, RecordedResult, TranscriptStats, Transcripts, Turn};
pub use unmatched::UnmatchedRule;
pub use verdict::{Verdict, VerdictKind};
