//! A task from its start to its verification, or to its postmortem.

use super::{State, Task};
use crate::{Action, Cause, Refusal, Rules, Session};

impl Session {
    /// Starts a task's clock. Starting one that is running changes nothing.
    pub fn start(&mut self, id: &str, rules: &Rules<'_>) -> Result<(), Refusal> {
        let state = self.task_state(id)?;
        let objection = match state {
            State::Running => return Ok(()),
            State::Planned | State::Rejected => self
                .objection_to_start(id, rules)
                .or_else(|| self.is_at_capacity(id, rules).then_some(Refusal::AtCapacity)),
            State::TimedOut | State::BudgetSpent => Some(Refusal::Embargo),
            State::Completed | State::Reported | State::Verified => {
                return Err(Refusal::NotReady(
                    "This task has run already. Have it report, and have the parent verify that.",
                ));
            }
        };
        self.object(rules, id, objection)?;
        self.updated = rules.now;
        self.begin(id, rules);
        Ok(())
    }

    /// Takes a child's word that it is done, which is not yet success.
    pub fn report(&mut self, id: &str, rules: &Rules<'_>) -> Result<(), Refusal> {
        let objection = match self.task_state(id)? {
            State::Running | State::Completed | State::Rejected => None,
            State::Planned => {
                Some(Refusal::NotReady("This task has not started. Start it before it reports."))
            }
            State::TimedOut => Some(Refusal::TimedOut),
            State::BudgetSpent => Some(Refusal::AgentBudgetSpent),
            State::Reported | State::Verified => {
                return Err(Refusal::NotReady(
                    "This task has reported already. Stop, and leave it to the parent.",
                ));
            }
        };
        self.object(rules, id, objection.filter(|_| rules.delegation.is_some()))?;
        self.updated = rules.now;
        self.set_state(id, State::Reported);
        Ok(())
    }

    /// Takes the parent's verdict on a report. `by` is the agent that gives it.
    pub fn verify(
        &mut self,
        id: &str,
        by: Option<&str>,
        parent_key_sha256: &str,
        passed: bool,
        rules: &Rules<'_>,
    ) -> Result<(), Refusal> {
        self.check_parent(id, by, parent_key_sha256, rules)?;
        if self.task_state(id)? != State::Reported {
            return Err(Refusal::NotReady(
                "This task has no report that waits to be verified. Silence is not success: wait for its report.",
            ));
        }
        self.updated = rules.now;
        self.set_state(id, if passed { State::Verified } else { State::Rejected });
        Ok(())
    }

    /// Lifts a failed task's embargo, and puts `tasks` in its place, also for the tasks that depend on it.
    pub fn postmortem(
        &mut self,
        id: &str,
        by: Option<&str>,
        parent_key_sha256: &str,
        cause: Cause,
        tasks: Vec<Task>,
        rules: &Rules<'_>,
    ) -> Result<(), Refusal> {
        self.check_parent(id, by, parent_key_sha256, rules)?;
        let child = self.team.children.get(id).ok_or(Refusal::UnknownTask)?;
        let failed = child.planned.as_ref().filter(|planned| planned.embargoes_after.is_some());
        let failed = failed.ok_or(Refusal::NotReady(
            "Only a task that timed out or spent its budget takes a postmortem, and only one.",
        ))?;
        let (failed, parent) = (failed.task.clone(), child.parent.clone());
        self.object(rules, id, self.team.is_live(id).then_some(Refusal::Embargo))?;
        self.check_plan(&tasks, Some(&failed), rules)?;

        for planned in self.team.children.values_mut().filter_map(|child| child.planned.as_mut()) {
            if planned.task.id == id {
                planned.embargoes_after = None;
            } else if planned.task.depends_on.remove(id) {
                planned.task.depends_on.extend(tasks.iter().map(|task| task.id.clone()));
            }
        }
        self.tell(id, Action::Postmortem { cause });
        self.add_tasks(tasks, parent.as_deref(), parent_key_sha256, rules);
        Ok(())
    }

    fn task_state(&self, id: &str) -> Result<State, Refusal> {
        self.team
            .children
            .get(id)
            .filter(|child| child.planned.is_some())
            .map(|child| child.state)
            .ok_or(Refusal::UnknownTask)
    }

    /// This is a matter of who is asking, so it holds in every mode.
    fn check_parent(
        &mut self,
        id: &str,
        by: Option<&str>,
        parent_key_sha256: &str,
        rules: &Rules<'_>,
    ) -> Result<(), Refusal> {
        let planned = self
            .team
            .children
            .get(id)
            .and_then(|child| child.planned.as_ref())
            .ok_or(Refusal::UnknownTask)?;
        let is_parent = by != Some(id) && planned.parent_key_sha256 == parent_key_sha256;
        self.object(
            &Rules { enforce: true, ..*rules },
            id,
            (!is_parent).then_some(Refusal::NotParent),
        )
    }

    pub(super) fn is_at_capacity(&self, id: &str, rules: &Rules<'_>) -> bool {
        let kind = self.team.children.get(id).and_then(|child| child.kind.as_deref());
        let running = || {
            self.team
                .children
                .values()
                .filter(|child| child.planned.is_some() && child.state == State::Running)
        };
        let alike = running().filter(|child| child.kind.as_deref() == kind).count() as u64;
        rules.delegation.is_some_and(|delegation| running().count() as u64 >= delegation.slots())
            || rules.limits(kind).max_concurrent.is_some_and(|most| alike >= most)
    }
}
