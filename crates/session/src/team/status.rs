//! A session's sub-agents as its users see them.

use serde::{Deserialize, Serialize};

use super::{Child, Task, queued};
use crate::{AgentState, MAIN_AGENT, Session};

/// All the sub-agents of a session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TeamStatus {
    pub tokens: u64,
    /// The tokens reserved for requests in flight.
    pub reserved: u64,
    /// The token budget of all sub-agents together.
    pub budget: Option<u64>,
    /// The session's tool calls, where the policy counts them.
    pub calls: u64,
    pub agents: Vec<ChildStatus>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChildStatus {
    pub id: String,
    /// The agent that started or planned this one.
    pub parent: String,
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub state: AgentState,
    /// The agent has a request in flight.
    pub live: bool,
    /// The agent has a request in the queue.
    pub queued: bool,
    /// How long the agent has worked.
    pub seconds: f64,
    /// How many seconds the agent may work.
    pub timeout: Option<f64>,
    pub tokens: u64,
    pub budget: Option<u64>,
    /// The task has failed, and has no postmortem yet.
    pub embargo: bool,
    /// The agent's task, if the agent was planned.
    pub task: Option<Task>,
}

impl Session {
    /// The sub-agents, as of the last [tick](Self::tick).
    pub fn team(&self) -> TeamStatus {
        let team = &self.team;
        let queued = queued(&team.queue, &team.leases);
        let agents = team
            .children
            .iter()
            .map(|(id, child)| self.status(id, child, queued.contains(id.as_str())));
        TeamStatus {
            tokens: team.spent,
            reserved: team.leases.iter().map(|lease| lease.reserved).fold(0, u64::saturating_add),
            budget: team.budget,
            calls: self.loops.calls,
            agents: agents.collect(),
        }
    }

    /// One sub-agent, as of the last [tick](Self::tick).
    pub fn child(&self, id: &str) -> Option<ChildStatus> {
        let team = &self.team;
        let is_queued = !team.is_live(id) && team.queue.iter().any(|waiter| waiter.agent == id);
        Some(self.status(id, team.children.get(id)?, is_queued))
    }

    fn status(&self, id: &str, child: &Child, queued: bool) -> ChildStatus {
        ChildStatus {
            id: id.to_owned(),
            parent: child.parent.as_deref().unwrap_or(MAIN_AGENT).to_owned(),
            kind: child.kind.clone(),
            state: child.state,
            live: self.team.is_live(id),
            queued,
            seconds: if child.state == AgentState::Running { child.clock } else { child.worked }
                .as_secs_f64(),
            timeout: child.timeout.map(|timeout| timeout.as_secs_f64()),
            tokens: child.spent,
            budget: child.budget,
            embargo: child.is_embargoed(),
            task: child.planned.as_ref().map(|planned| planned.task.clone()),
        }
    }
}
