//! The metrics of models' turns and of sessions.

use prometheus::{CounterVec, IntCounterVec, IntGaugeVec};
use weir_session::Level;
use weir_wire::provider::Usage;

use super::family::{Families, Names, gauged};
use crate::session_events::UsageEvent;

#[derive(Debug)]
pub(super) struct Sessions {
    models: Names,
    tokens: IntCounterVec,
    cost: CounterVec,
    levels: IntGaugeVec,
}

impl Sessions {
    pub(super) fn new(make: &Families) -> Self {
        Self {
            models: Names::default(),
            tokens: make.counter(
                "weir_provider_tokens_total",
                "Tokens that providers reported",
                &["model", "kind"],
            ),
            cost: make.float_counter(
                "weir_cost_usd_total",
                "What priced work cost",
                &["model", "source"],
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
        let model = event.model.map_or("unknown", |model| self.models.label(model));
        for (kind, tokens) in [
            ("input", input),
            ("cache_read", cache_read),
            ("cache_write", cache_write),
            ("output", output),
        ] {
            self.tokens.with_label_values(&[digest, mode, model, kind]).inc_by(tokens);
        }
        if let Some(usd) = event.cost_usd {
            self.cost.with_label_values(&[digest, mode, model, "provider"]).inc_by(usd);
        }
    }

    pub(super) fn set_levels(&self, [digest, mode]: [&str; 2], counts: &[(String, u64)]) {
        for level in Level::ALL.map(Level::as_str) {
            let count =
                counts.iter().find(|(name, _)| name == level).map_or(0, |&(_, count)| count);
            self.levels.with_label_values(&[digest, mode, level]).set(gauged(count));
        }
    }
}
