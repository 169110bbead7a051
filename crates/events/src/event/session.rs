//! What a model's turn used, and what became of a session's agents.

use serde::{Deserialize, Serialize};
use weir_session::{ChildStatus, ContextUsage, Level, SessionEvent};
use weir_wire::provider::Usage;

/// Whose turn an event is about.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct TurnOrigin {
    pub route: String,
    pub caller: Option<String>,
    pub session: Option<String>,
    pub agent: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct UsageEvent {
    #[serde(flatten)]
    pub origin: TurnOrigin,
    pub model: Option<String>,
    pub tokens: Usage,
    /// Some of `tokens` is estimated from bytes, because the provider's report was missing or partial.
    pub estimated: bool,
    pub side_call: bool,
    pub cost_usd: Option<f64>,
    /// The provider's own figures, which are the only ones that the metrics count.
    #[serde(skip_serializing_if = "has_one_model")]
    pub by_model: Vec<ModelUsage>,
}

fn has_one_model(by_model: &[ModelUsage]) -> bool {
    by_model.len() <= 1
}

/// One model's part of a turn.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelUsage {
    pub model: Option<String>,
    pub tokens: Usage,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct LevelEvent {
    #[serde(flatten)]
    pub origin: TurnOrigin,
    pub from: Level,
    pub to: Level,
    #[serde(flatten)]
    pub context_usage: ContextUsage,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct AgentEvent {
    pub caller: Option<String>,
    pub session: Option<String>,
    #[serde(flatten)]
    pub event: SessionEvent,
    pub applied: bool,
    /// The sub-agent's state, if it has just started or completed.
    #[serde(skip)]
    pub child: Option<Box<ChildStatus>>,
}

/// An orchestrator's verdict on its whole task.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct OutcomeEvent {
    pub caller: Option<String>,
    pub session: String,
    pub agent: Option<String>,
    pub success: bool,
}
