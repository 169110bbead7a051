//! A session as its users see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ContextUsage, ExtractionTotals, MAIN_AGENT, Session};

/// The answer to `GET /_weir/sessions/ID`. The context usage and the model are the main agent's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SessionSummary {
    pub id: String,
    #[serde(flatten)]
    pub context_usage: ContextUsage,
    pub model: Option<String>,
    pub cost_usd: Option<f64>,
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The part of the totals that went on answers to `ask`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extraction: Option<ExtractionTotals>,
    pub updated: Timestamp,
    pub agents: Vec<AgentSummary>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AgentSummary {
    pub id: String,
    pub parent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub model: Option<String>,
    #[serde(flatten)]
    pub context_usage: ContextUsage,
    pub turns: u64,
    pub open: bool,
}

impl Session {
    pub fn summary(&self, id: &str) -> SessionSummary {
        let children = self.agents.iter().filter(|(id, _)| *id != MAIN_AGENT);
        SessionSummary {
            id: id.to_owned(),
            context_usage: self.context_usage(None),
            model: self.agents.get(MAIN_AGENT).and_then(|main| main.model.clone()),
            cost_usd: self.cost_usd,
            extraction: self.extraction,
            requests: self.requests,
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
            updated: self.updated,
            agents: children
                .map(|(id, agent)| AgentSummary {
                    id: id.clone(),
                    parent: agent.parent.clone(),
                    kind: agent.kind.clone(),
                    model: agent.model.clone(),
                    context_usage: agent.context_usage,
                    turns: agent.turns,
                    open: agent.open,
                })
                .collect(),
        }
    }
}
