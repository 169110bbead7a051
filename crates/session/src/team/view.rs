//! A session's sub-agents as its users see them.

use serde::{Deserialize, Serialize};

use super::{State, Task};
use crate::{MAIN_AGENT, Session};

/// All the sub-agents of a session.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TeamView {
    /// The tokens that they have used.
    pub tokens: u64,
    /// The tokens that their requests in flight may yet use.
    pub reserved: u64,
    /// The tokens that they may use.
    pub budget: Option<u64>,
    /// The session's tool calls, where the policy counts those.
    pub calls: u64,
    /// Each of them.
    pub agents: Vec<ChildView>,
}

/// One sub-agent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChildView {
    /// Its id.
    pub id: String,
    /// Who started or planned it.
    pub parent: String,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    /// Where it stands.
    pub state: State,
    /// It has a request in flight.
    pub live: bool,
    /// It has a request in the queue.
    pub queued: bool,
    /// How long it has worked.
    pub seconds: f64,
    /// How long it may.
    pub timeout: Option<f64>,
    /// The tokens that it has used.
    pub tokens: u64,
    /// The tokens that it may use.
    pub budget: Option<u64>,
    /// It has failed, and there is no postmortem yet.
    pub embargo: bool,
    /// Its task, if it was planned.
    pub task: Option<Task>,
}

impl Session {
    /// Its sub-agents, as of the last [tick](Self::tick).
    pub fn team(&self) -> TeamView {
        let team = &self.team;
        let agents = team.children.iter().map(|(id, child)| ChildView {
            id: id.clone(),
            parent: child.parent.as_deref().unwrap_or(MAIN_AGENT).to_owned(),
            kind: child.kind.clone(),
            state: child.state,
            live: team.is_live(id),
            queued: team.is_queued(id),
            seconds: if child.state == State::Running { child.clock } else { child.worked }
                .as_secs_f64(),
            timeout: child.timeout.map(|timeout| timeout.as_secs_f64()),
            tokens: child.spent,
            budget: child.budget,
            embargo: child
                .planned
                .as_ref()
                .is_some_and(|planned| planned.embargoes_after.is_some()),
            task: child.planned.as_ref().map(|planned| planned.task.clone()),
        });
        TeamView {
            tokens: team.spent,
            reserved: team.leases.iter().map(|lease| lease.reserved).fold(0, u64::saturating_add),
            budget: team.budget,
            calls: self.loops.calls,
            agents: agents.collect(),
        }
    }
}
