//! A session's agents, and what each turn does to them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_policy::Context;

use crate::loops::Loops;
use crate::team::Team;
use crate::{Fill, Ledger, Level, SessionEvent};

/// The id of the agent that a session starts with.
pub const MAIN_AGENT: &str = "main";

/// Past this many agents, the one that has been silent longest is forgotten.
const MOST_AGENTS: usize = 256;

/// Everything that is known of one session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    /// When it last did anything.
    pub updated: Timestamp,
    /// The turns and side calls of all its agents.
    pub requests: u64,
    /// Their input tokens, cached or not.
    pub input_tokens: u64,
    /// Their output tokens.
    pub output_tokens: u64,
    /// What they cost, if any had a price.
    pub cost_usd: Option<f64>,
    /// Its agents by id, the main one included.
    pub agents: BTreeMap<String, Agent>,
    /// What its next context needs to know.
    pub ledger: Ledger,
    pub(crate) team: Team,
    pub(crate) loops: Loops,
    #[serde(skip)]
    pub(crate) happenings: Vec<SessionEvent>,
}

/// One context.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// Who started it. The main agent has nobody.
    pub parent: Option<String>,
    /// Its type, in its runtime's words.
    pub kind: Option<String>,
    /// The model of its latest turn.
    pub model: Option<String>,
    /// How full that turn left it.
    pub fill: Fill,
    /// Its turns.
    pub turns: u64,
    /// Its latest turn called a tool, so it has more to do.
    pub open: bool,
    has_sent_tools: bool,
    seen: Timestamp,
}

/// The agent that a request is from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AgentRef {
    /// None is the main agent.
    pub agent: Option<String>,
    /// None is the main agent.
    pub parent: Option<String>,
    /// Its type, in its runtime's words.
    pub kind: Option<String>,
    /// The runtime marks the request as its own work.
    pub auxiliary: bool,
    /// The request offers tools.
    pub has_tools: bool,
}

impl AgentRef {
    /// The agent's id.
    pub fn id(&self) -> &str {
        self.agent.as_deref().unwrap_or(MAIN_AGENT)
    }
}

/// A finished request to a model.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// The model.
    pub model: Option<String>,
    /// Its window.
    pub window: Option<u64>,
    /// The input and the output tokens that the provider reported.
    pub reported: Option<(u64, u64)>,
    /// How much of the window the provider says the turn fills.
    pub context: Option<u64>,
    /// What those cost.
    pub cost_usd: Option<f64>,
    /// The model called a tool.
    pub calls_tools: bool,
}

/// A turn moved its agent to another level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelChange {
    /// The level before.
    pub from: Level,
    /// The measure now.
    pub to: Fill,
}

impl Session {
    /// How full an agent's context is. None is the main agent.
    pub fn fill(&self, agent: Option<&str>) -> Fill {
        self.agents.get(agent.unwrap_or(MAIN_AGENT)).map(|agent| agent.fill).unwrap_or_default()
    }

    /// Whether a request is a title, a summary or the like, whose size says nothing of any context.
    pub fn is_side_call(&self, speaker: &AgentRef) -> bool {
        speaker.auxiliary
            || (!speaker.has_tools
                && self.agents.get(speaker.id()).is_some_and(|agent| agent.has_sent_tools))
    }

    /// Adds the price of a turn or of a tool's call, if it has one.
    pub fn spend(&mut self, usd: Option<f64>, now: Timestamp) {
        self.updated = now;
        self.cost_usd = usd.map(|usd| usd + self.cost_usd.unwrap_or(0.0)).or(self.cost_usd);
    }

    /// Accounts for a finished request.
    pub fn settle(
        &mut self,
        speaker: &AgentRef,
        turn: &Turn,
        context: &Context,
        now: Timestamp,
    ) -> Option<LevelChange> {
        let (input, output) = turn.reported.unwrap_or_default();
        self.requests += 1;
        self.input_tokens = self.input_tokens.saturating_add(input);
        self.output_tokens = self.output_tokens.saturating_add(output);
        self.spend(turn.cost_usd, now);
        if self.is_side_call(speaker) {
            return None;
        }

        let agent = self.agent(speaker, now);
        agent.turns += 1;
        agent.open = turn.calls_tools;
        agent.model.clone_from(&turn.model);
        let tokens = turn.context?;
        let from = agent.fill.level;
        agent.fill = Fill::of(tokens, turn.window, context);
        (agent.fill.level != from).then_some(LevelChange { from, to: agent.fill })
    }

    fn agent(&mut self, speaker: &AgentRef, now: Timestamp) -> &mut Agent {
        if self.agents.len() >= MOST_AGENTS && !self.agents.contains_key(speaker.id()) {
            let children = self.agents.iter().filter(|(id, _)| *id != MAIN_AGENT);
            let silent = children
                .min_by_key(|(_, agent)| (agent.open, agent.seen))
                .map(|(id, _)| id.clone());
            silent.and_then(|id| self.agents.remove(&id));
        }
        let agent = self.agents.entry(speaker.id().to_owned()).or_default();
        if speaker.id() != MAIN_AGENT && agent.parent.is_none() {
            agent.parent = Some(speaker.parent.as_deref().unwrap_or(MAIN_AGENT).to_owned());
        }
        agent.kind = speaker.kind.clone().or(agent.kind.take());
        agent.has_sent_tools |= speaker.has_tools;
        agent.seen = now;
        agent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settle(session: &mut Session, speaker: &AgentRef, tokens: Option<u64>) -> Level {
        let turn = Turn {
            window: Some(100),
            reported: tokens.map(|tokens| (tokens, 0)),
            context: tokens,
            ..Turn::default()
        };
        session.settle(speaker, &turn, &Context::default(), Timestamp::UNIX_EPOCH);
        session.fill(None).level
    }

    #[test]
    fn only_an_agents_own_reported_turns_move_its_level() {
        let main = AgentRef { has_tools: true, ..AgentRef::default() };
        let mut session = Session::default();
        assert_eq!(settle(&mut session, &main, None), Level::Unknown);
        assert_eq!(settle(&mut session, &main, Some(85)), Level::Critical);
        for other in [
            AgentRef::default(),
            AgentRef { auxiliary: true, ..main.clone() },
            AgentRef { agent: Some("scout".to_owned()), ..main.clone() },
        ] {
            assert_eq!(settle(&mut session, &other, Some(1)), Level::Critical, "{other:?}");
        }
        assert_eq!(settle(&mut session, &main, None), Level::Critical);
        assert_eq!(settle(&mut session, &main, Some(0)), Level::Ok);
        assert_eq!((session.requests, session.input_tokens), (7, 88));
    }

    #[test]
    fn a_flood_of_children_is_bounded_and_spares_the_main_agent() {
        let mut session = Session::default();
        settle(&mut session, &AgentRef::default(), Some(50));
        for number in 0..1000 {
            settle(
                &mut session,
                &AgentRef { agent: Some(number.to_string()), ..AgentRef::default() },
                Some(1),
            );
        }
        assert_eq!((session.agents.len(), session.fill(None).level), (MOST_AGENTS, Level::Warning));
    }
}
