//! The metrics of models' turns and of sessions.

use prometheus::{IntCounterVec, IntGaugeVec};
use weir_session::{AgentState, Level};
use weir_wire::provider::Usage;

use super::Gauges;
use super::family::{Families, LabelSet, gauge_value, metrics};
use crate::event::ModelUsage;

metrics!(SessionMetrics {
    pub(super) models: LabelSet = empty();
    agents: IntGaugeVec = gauge("weir_subagents", "Sub-agents of live sessions", &["state"]);
    actions: IntCounterVec = counter("weir_agent_events_total", "What session rules did, or would do", &["action"]);
    tokens: IntCounterVec = counter("weir_provider_tokens_total", "Tokens that providers reported", &["model", "kind"]);
    levels: IntGaugeVec = gauge("weir_sessions", "Live sessions, by their main agent's level", &["level"]);
});

impl SessionMetrics {
    pub(super) fn usage(&self, [digest, mode]: [&str; 2], usage: &ModelUsage) {
        let Usage { input, cache_read, cache_write, output, .. } = usage.tokens;
        let model = self.label(usage.model.as_deref());
        for (kind, tokens) in [
            ("input", input),
            ("cache_read", cache_read),
            ("cache_write", cache_write),
            ("output", output),
        ] {
            self.tokens.with_label_values(&[digest, mode, model, kind]).inc_by(tokens);
        }
    }

    pub(super) fn label<'a>(&self, model: Option<&'a str>) -> &'a str {
        model.map_or("unknown", |model| self.models.label(model))
    }

    pub(super) fn reset_gauges(&self) {
        self.levels.reset();
        self.agents.reset();
    }

    pub(super) fn action(&self, [digest, mode]: [&str; 2], action: &str) {
        self.actions.with_label_values(&[digest, mode, action]).inc();
    }

    pub(super) fn set_gauges(&self, [digest, mode]: [&str; 2], gauges: &Gauges) {
        let set = |gauge: &IntGaugeVec, names: &[&str], counts: Option<&[(String, u64)]>| {
            let Some(counts) = counts else { return };
            for &name in names {
                let count =
                    counts.iter().find(|(own, _)| own == name).map_or(0, |&(_, count)| count);
                gauge.with_label_values(&[digest, mode, name]).set(gauge_value(count));
            }
        };
        let Gauges { sessions_by_level, agents_by_state, .. } = gauges;
        set(&self.levels, &Level::ALL.map(Level::as_str), sessions_by_level.as_deref());
        set(&self.agents, &AgentState::ALL.map(AgentState::as_str), agents_by_state.as_deref());
    }
}
