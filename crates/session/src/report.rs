//! The context usage that a runtime reports itself, and how it ranks against a provider route's meter.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Agent, ContextUsage, Level, MAIN_AGENT, Session};

/// A meter or a runtime that has been silent for this long may have left the session.
const FRESH_FOR: SignedDuration = SignedDuration::from_mins(5);

/// What a runtime last said of its main agent's context.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Report {
    usage: ContextUsage,
    at: Timestamp,
}

impl Report {
    /// A meter that knows the level keeps the session, unless the session has gone on without it.
    fn outranks(&self, metered: &Agent) -> bool {
        metered.context_usage.level == Level::Unknown
            || self.at.duration_since(metered.seen) > FRESH_FOR
    }
}

impl Session {
    /// Records what the runtime says of the main agent's context. `None` is a context that has just
    /// started or been compacted.
    pub fn record_report(&mut self, usage: Option<ContextUsage>, now: Timestamp) {
        if usage.is_some() || self.updated != Timestamp::default() {
            self.report = Some(Report { usage: usage.unwrap_or_default(), at: now });
            self.updated = now;
        }
    }

    /// How full an agent's context is. `None` is the main agent.
    pub fn context_usage(&self, agent: Option<&str>) -> ContextUsage {
        self.usage_with(self.report, agent)
    }

    /// The level that scales an agent's caps. A runtime reports before each call, so an old report
    /// is about a conversation that was left, whose MCP servers may still name its session.
    pub fn level(&self, agent: Option<&str>, now: Timestamp) -> Level {
        let fresh = self.report.filter(|report| now.duration_since(report.at) <= FRESH_FOR);
        self.usage_with(fresh, agent).level
    }

    fn usage_with(&self, report: Option<Report>, agent: Option<&str>) -> ContextUsage {
        let id = agent.unwrap_or(MAIN_AGENT);
        let metered = self.agents.get(id);
        report
            .filter(|report| id == MAIN_AGENT && metered.is_none_or(|it| report.outranks(it)))
            .map(|report| report.usage)
            .or(metered.map(|agent| agent.context_usage))
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use weir_policy::Context;

    use super::*;
    use crate::{AgentRef, Turn};

    fn minute(number: i64) -> Timestamp {
        Timestamp::UNIX_EPOCH + SignedDuration::from_mins(number)
    }

    fn report(session: &mut Session, percent: Option<f64>, at: i64) -> Level {
        let usage = percent.map(|used| ContextUsage::at(used, &Context::default()));
        session.record_report(usage, minute(at));
        session.level(None, minute(at))
    }

    fn meter(session: &mut Session, tokens: u64, window: Option<u64>, at: i64) -> Level {
        let turn = Turn { window, context: Some(tokens), ..Turn::default() };
        let main = AgentRef { has_tools: true, ..AgentRef::default() };
        session.record_turn(&main, &turn, &Context::default(), minute(at));
        session.level(None, minute(at))
    }

    #[test]
    fn a_report_sets_the_main_agents_level_until_a_compaction_or_a_silence() {
        let mut session = Session::default();
        assert_eq!(report(&mut session, None, 1), Level::Unknown);
        assert_eq!(session.updated, Timestamp::default());
        assert_eq!(report(&mut session, Some(85.0), 1), Level::Critical);
        assert_eq!(session.level(Some("scout"), minute(1)), Level::Unknown);
        assert_eq!(session.level(None, minute(6)), Level::Critical);
        assert_eq!(session.level(None, minute(7)), Level::Unknown);
        assert_eq!(report(&mut session, None, 2), Level::Unknown);
    }

    #[test]
    fn a_meter_outranks_reports_while_it_is_in_the_session_and_knows_the_window() {
        let mut session = Session::default();
        report(&mut session, Some(50.0), 1);
        assert_eq!(meter(&mut session, 85, None, 2), Level::Warning);
        assert_eq!(meter(&mut session, 85, Some(100), 3), Level::Critical);
        assert_eq!(report(&mut session, Some(10.0), 4), Level::Critical);
        assert_eq!(report(&mut session, Some(10.0), 9), Level::Ok);
        assert_eq!(meter(&mut session, 70, Some(100), 10), Level::High);
    }
}
