//! The metrics of models' turns and of sessions.

use prometheus::{IntCounterVec, IntGaugeVec};
use weir_session::{Action, Level, State};
use weir_wire::provider::Usage;

use super::Census;
use super::family::{Families, Names, gauged};
use crate::session_events::UsageEvent;

#[derive(Debug)]
pub(super) struct Sessions {
    models: Names,
    tokens: IntCounterVec,

    levels: IntGaugeVec,
    agents: IntGaugeVec,
    actions: IntCounterVec,
}

impl Sessions {
    pub(super) fn new(make: &Families) -> Self {
        Self {
            models: Names::default(),
            agents: make.gauge("weir_subagents", "Sub-agents of live sessions", &["state"]),
            actions: make.counter(
                "weir_agent_events_total",
                "What session rules did, or would do",
                &["action"],
            ),
            tokens: make.counter(
                "weir_provider_tokens_total",
                "Tokens that providers reported",
                &["model", "kind"],
            ),
            levels: make.gauge(
                "weir_sessions",
                "Live sessions, by their main agent's level",
                &["level"],
            ),
        }
    }

    pub(super) fn usage(&self, [digest, mode]: [&str; 2], event: &UsageEvent<'_>) {
        let Some(Usage { input, cache_read, cache_write, output }) = event.reported else { return };
        let model = self.label(event.model);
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

    pub(super) fn forget_counts(&self) {
        self.levels.reset();
        self.agents.reset();
    }

    pub(super) fn happening(&self, [digest, mode]: [&str; 2], action: &Action) {
        self.actions.with_label_values(&[digest, mode, action.name()]).inc();
    }

    pub(super) fn set_counts(&self, [digest, mode]: [&str; 2], census: &Census<'_>) {
        let set = |gauge: &IntGaugeVec, names: &[&str], counts: Option<&[(String, u64)]>| {
            let Some(counts) = counts else { return };
            for &name in names {
                let count =
                    counts.iter().find(|(own, _)| own == name).map_or(0, |&(_, count)| count);
                gauge.with_label_values(&[digest, mode, name]).set(gauged(count));
            }
        };
        set(&self.levels, &Level::ALL.map(Level::as_str), census.sessions.as_deref());
        set(&self.agents, &State::ALL.map(State::as_str), census.agents.as_deref());
    }
}
