//! A task from its start to its verification, or to its postmortem.

use super::Task;
use crate::{Action, AgentState, FailureCause, Refusal, Session, SessionRules};

impl Session {
    /// Starts a task's clock. Starting one that is running changes nothing.
    pub fn start(&mut self, id: &str, rules: &SessionRules<'_>) -> Result<(), Refusal> {
        let state = self.task_state(id)?;
        let violation = match state {
            AgentState::Running => return Ok(()),
            AgentState::Planned | AgentState::Rejected => self
                .start_violation(id, rules)
                .or_else(|| self.is_at_capacity(id, rules).then_some(Refusal::AtCapacity)),
            AgentState::TimedOut | AgentState::BudgetSpent => Some(Refusal::Embargo),
            AgentState::Completed | AgentState::Reported | AgentState::Verified => {
                return Err(Refusal::NotReady(
                    "This task has run already. Have it report, and have the parent verify that.",
                ));
            }
        };
        self.check(id, violation, rules.enforce)?;
        self.updated = rules.now;
        self.start_child(id, rules);
        Ok(())
    }

    /// Records that a child has reported. The task succeeds only when its parent verifies it.
    pub fn report(&mut self, id: &str, rules: &SessionRules<'_>) -> Result<(), Refusal> {
        let violation = match self.task_state(id)? {
            AgentState::Running | AgentState::Completed | AgentState::Rejected => None,
            AgentState::Planned => {
                Some(Refusal::NotReady("This task has not started. Start it before it reports."))
            }
            AgentState::TimedOut => Some(Refusal::TimedOut),
            AgentState::BudgetSpent => Some(Refusal::AgentBudgetSpent),
            AgentState::Reported | AgentState::Verified => {
                return Err(Refusal::NotReady(
                    "This task has reported already. Stop, and leave it to the parent.",
                ));
            }
        };
        self.check(id, violation.filter(|_| rules.delegation.is_some()), rules.enforce)?;
        self.updated = rules.now;
        self.set_state(id, AgentState::Reported);
        Ok(())
    }

    /// Records the parent's verdict on a report. `by` is the agent that gives the verdict.
    pub fn verify(
        &mut self,
        id: &str,
        by: Option<&str>,
        parent_key_sha256: &str,
        passed: bool,
        rules: &SessionRules<'_>,
    ) -> Result<(), Refusal> {
        self.check_parent(id, by, parent_key_sha256)?;
        if self.task_state(id)? != AgentState::Reported {
            return Err(Refusal::NotReady(
                "This task has no report that waits to be verified. Silence is not success: wait for its report.",
            ));
        }
        self.updated = rules.now;
        self.set_state(id, if passed { AgentState::Verified } else { AgentState::Rejected });
        Ok(())
    }

    /// Lifts a failed task's embargo and replaces the task with `tasks`, in dependencies too.
    pub fn postmortem(
        &mut self,
        id: &str,
        by: Option<&str>,
        parent_key_sha256: &str,
        cause: FailureCause,
        tasks: Vec<Task>,
        rules: &SessionRules<'_>,
    ) -> Result<(), Refusal> {
        self.check_parent(id, by, parent_key_sha256)?;
        let child = self.team.children.get(id).ok_or(Refusal::UnknownTask)?;
        let failed = child.planned.as_ref().filter(|planned| planned.embargoes_after.is_some());
        let failed = failed.ok_or(Refusal::NotReady(
            "Only a task that timed out or spent its budget takes a postmortem, and only one.",
        ))?;
        let (failed, parent) = (failed.task.clone(), child.parent.clone());
        self.check(id, self.team.is_live(id).then_some(Refusal::Embargo), rules.enforce)?;
        self.check_plan(&tasks, Some(&failed), rules)?;

        for planned in self.team.children.values_mut().filter_map(|child| child.planned.as_mut()) {
            if planned.task.id == id {
                planned.embargoes_after = None;
            } else if planned.task.depends_on.remove(id) {
                planned.task.depends_on.extend(tasks.iter().map(|task| task.id.clone()));
            }
        }
        self.emit(id, Action::Postmortem { cause });
        self.add_tasks(tasks, parent.as_deref(), parent_key_sha256, rules);
        Ok(())
    }

    fn task_state(&self, id: &str) -> Result<AgentState, Refusal> {
        self.team.planned(id).and(self.team.state(id)).ok_or(Refusal::UnknownTask)
    }

    /// Refuses everyone but the task's parent. This is authorisation, so it applies in every mode.
    fn check_parent(&mut self, id: &str, by: Option<&str>, key_hash: &str) -> Result<(), Refusal> {
        let planned = self.team.planned(id).ok_or(Refusal::UnknownTask)?;
        let is_parent = by != Some(id) && planned.parent_key_sha256 == key_hash;
        self.check(id, (!is_parent).then_some(Refusal::NotParent), true)
    }

    pub(super) fn is_at_capacity(&self, id: &str, rules: &SessionRules<'_>) -> bool {
        let kind = self.team.kind(id);
        let tasks = self.team.children.values().filter(|child| child.planned.is_some());
        let running = tasks.filter(|child| child.state == AgentState::Running);
        let same_kind =
            running.clone().filter(|child| child.kind.as_deref() == kind).count() as u64;
        rules.delegation.is_some_and(|delegation| running.count() as u64 >= delegation.slots())
            || rules.limits(kind).max_concurrent.is_some_and(|limit| same_kind >= limit)
    }
}
