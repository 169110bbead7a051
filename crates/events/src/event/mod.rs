//! The events. Their field names are the receipts' format, which the manual defines.

mod control;
mod extraction;
mod result;
mod session;

use std::time::Duration;

use serde::Serialize;

pub use self::control::{ModeEvent, ModeSource, PolicyEvent, ReloadError};
pub use self::extraction::{ExtractionEvent, ExtractionOrigin};
pub use self::result::{
    Amount, Change, Clamp, Continuation, ContinuationEvent, Outcome, ResultEvent, Seam,
};
pub use self::session::{AgentEvent, LevelEvent, ModelUsage, OutcomeEvent, TurnOrigin, UsageEvent};

/// The usual rule of thumb for English and code.
pub const BYTES_PER_TOKEN: u64 = 4;

/// A duration as a receipt's `_ms` fields have it, rounded to the microsecond.
pub fn milliseconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1e6).round() / 1e3
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Event {
    Start,
    Result(ResultEvent),
    Continuation(ContinuationEvent),
    Extraction(ExtractionEvent),
    Usage(UsageEvent),
    Level(LevelEvent),
    Agent(AgentEvent),
    Outcome(OutcomeEvent),
    Mode(ModeEvent),
    Policy(PolicyEvent),
}

impl Event {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Result(_) => "result",
            Self::Continuation(_) => "continuation",
            Self::Extraction(_) => "extraction",
            Self::Usage(_) => "usage",
            Self::Level(_) => "level",
            Self::Agent(_) => "agent",
            Self::Outcome(_) => "outcome",
            Self::Mode(_) => "mode",
            Self::Policy(_) => "policy",
        }
    }
}
