//! A session's agents, and what each turn does to them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::Context;

use crate::stored::is_default;
use crate::{ContextUsage, Level, Session};

/// The id of the agent that a session starts with.
pub const MAIN_AGENT: &str = "main";

/// Past this many agents, the session forgets the one that has been idle longest.
const MAX_AGENTS: usize = 256;

/// An agent, which has a context of its own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// The agent that started this one. The main agent has no parent.
    pub parent: Option<String>,
    /// The agent's type, as its runtime names it.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<String>,
    /// The model of the latest turn.
    pub model: Option<String>,
    /// How full the context was after the latest turn.
    #[serde(rename = "fill")]
    pub context_usage: ContextUsage,
    pub turns: u64,
    /// The latest turn called a tool, so the agent has more to do.
    #[serde(skip_serializing_if = "is_default")]
    pub open: bool,
    #[serde(skip_serializing_if = "is_default")]
    has_sent_tools: bool,
    pub(crate) seen: Timestamp,
}

/// The agent that a request is from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentRef {
    /// The agent's id. `None` is the main agent.
    pub agent: Option<String>,
    /// The parent's id. `None` is the main agent.
    pub parent: Option<String>,
    /// The agent's type, as its runtime names it.
    pub kind: Option<String>,
    /// The runtime marks the request as its own work.
    pub auxiliary: bool,
    pub has_tools: bool,
    /// The client is a runtime whose main agent offers tools in every turn.
    pub expects_tools: bool,
}

impl AgentRef {
    pub fn id(&self) -> &str {
        self.agent.as_deref().unwrap_or(MAIN_AGENT)
    }

    /// Whether the request shows by itself that it is a side call. A sub-agent may be given no tools.
    pub fn is_side_call(&self) -> bool {
        self.auxiliary || (self.expects_tools && !self.has_tools && self.agent.is_none())
    }
}

/// A finished request to a model.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    pub model: Option<String>,
    pub window: Option<u64>,
    /// The input and the output tokens that the provider reported.
    pub reported: Option<(u64, u64)>,
    /// How much of the window the provider says the turn fills.
    pub context: Option<u64>,
    pub cost_usd: Option<f64>,
    pub calls_tools: bool,
}

/// A turn moved its agent to another level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelChange {
    pub from: Level,
    pub to: ContextUsage,
}

impl Session {
    /// Whether a request is a title, a summary or the like, whose size says nothing of any context.
    pub fn is_side_call(&self, agent_ref: &AgentRef) -> bool {
        let has_sent_tools = self.agents.get(agent_ref.id()).is_some_and(|it| it.has_sent_tools);
        agent_ref.is_side_call() || (!agent_ref.has_tools && has_sent_tools)
    }

    /// The ids of the agents that have more to do.
    pub fn open_agents(&self) -> impl Iterator<Item = &str> {
        self.agents.iter().filter(|(_, agent)| agent.open).map(|(id, _)| id.as_str())
    }

    /// Adds the cost of a turn or of a tool call, if the cost is known.
    pub fn add_cost(&mut self, usd: Option<f64>, now: Timestamp) {
        self.updated = now;
        self.cost_usd = usd.map(|usd| usd + self.cost_usd.unwrap_or(0.0)).or(self.cost_usd);
    }

    /// Records a finished request, and returns the change of level that it caused, if any.
    pub fn record_turn(
        &mut self,
        agent_ref: &AgentRef,
        turn: &Turn,
        context: &Context,
        now: Timestamp,
    ) -> Option<LevelChange> {
        let (input, output) = turn.reported.unwrap_or_default();
        self.requests += 1;
        self.input_tokens = self.input_tokens.saturating_add(input);
        self.output_tokens = self.output_tokens.saturating_add(output);
        self.add_cost(turn.cost_usd, now);
        if self.is_side_call(agent_ref) {
            return None;
        }

        let agent = self.touch_agent(agent_ref, now);
        agent.turns += 1;
        agent.open = turn.calls_tools;
        agent.model.clone_from(&turn.model);
        let tokens = turn.context?;
        let from = agent.context_usage.level;
        agent.context_usage = ContextUsage::of(tokens, turn.window, context);
        (agent.context_usage.level != from).then_some(LevelChange { from, to: agent.context_usage })
    }

    fn touch_agent(&mut self, agent_ref: &AgentRef, now: Timestamp) -> &mut Agent {
        if self.agents.len() >= MAX_AGENTS && !self.agents.contains_key(agent_ref.id()) {
            let children = self.agents.iter().filter(|(id, _)| *id != MAIN_AGENT);
            let oldest = children.min_by_key(|(_, agent)| (agent.open, agent.seen));
            oldest.map(|(id, _)| id.clone()).and_then(|id| self.agents.remove(&id));
        }
        let agent = self.agents.entry(agent_ref.id().to_owned()).or_default();
        if agent_ref.id() != MAIN_AGENT && agent.parent.is_none() {
            agent.parent = Some(agent_ref.parent.as_deref().unwrap_or(MAIN_AGENT).to_owned());
        }
        agent.kind = agent_ref.kind.clone().or(agent.kind.take());
        agent.has_sent_tools |= agent_ref.has_tools;
        agent.seen = now;
        agent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn level_after(session: &mut Session, agent_ref: &AgentRef, tokens: Option<u64>) -> Level {
        let turn = Turn {
            window: Some(100),
            reported: tokens.map(|tokens| (tokens, 0)),
            context: tokens,
            ..Turn::default()
        };
        session.record_turn(agent_ref, &turn, &Context::default(), Timestamp::UNIX_EPOCH);
        session.context_usage(None).level
    }

    #[test]
    fn only_an_agents_own_reported_turns_move_its_level() {
        let main = AgentRef { has_tools: true, ..AgentRef::default() };
        let mut session = Session::default();
        assert_eq!(level_after(&mut session, &main, None), Level::Unknown);
        assert_eq!(level_after(&mut session, &main, Some(85)), Level::Critical);
        for other in [
            AgentRef::default(),
            AgentRef { auxiliary: true, ..main.clone() },
            AgentRef { agent: Some("scout".to_owned()), ..main.clone() },
        ] {
            assert_eq!(level_after(&mut session, &other, Some(1)), Level::Critical, "{other:?}");
        }
        assert_eq!(level_after(&mut session, &main, None), Level::Critical);
        assert_eq!(level_after(&mut session, &main, Some(0)), Level::Ok);
        assert_eq!((session.requests, session.input_tokens), (7, 88));
    }

    #[test]
    fn a_first_request_without_tools_is_a_turn_unless_its_runtime_always_offers_some() {
        let runtime = AgentRef { expects_tools: true, ..AgentRef::default() };
        for (agent_ref, is_side_call) in [
            (AgentRef::default(), false),
            (AgentRef { has_tools: true, ..runtime.clone() }, false),
            (AgentRef { agent: Some("scout".to_owned()), ..runtime.clone() }, false),
            (runtime, true),
        ] {
            assert_eq!(Session::default().is_side_call(&agent_ref), is_side_call, "{agent_ref:?}");
        }
    }

    #[test]
    fn a_flood_of_children_is_bounded_and_spares_the_main_agent() {
        let mut session = Session::default();
        level_after(&mut session, &AgentRef::default(), Some(50));
        for number in 0..1000 {
            let child = AgentRef { agent: Some(number.to_string()), ..AgentRef::default() };
            level_after(&mut session, &child, Some(1));
        }
        assert_eq!(
            (session.agents.len(), session.context_usage(None).level),
            (MAX_AGENTS, Level::Warning)
        );
    }
}
