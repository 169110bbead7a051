//! Admits a plan: one task that is small enough for one child, or a graph of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use weir_policy::{Ceilings, Delegation, Strategy};

use super::{Child, Planned, State};
use crate::{Action, MAIN_AGENT, Refusal, Rules, Session};

/// The most tasks of one session, and the most text in one.
const MOST_TASKS: usize = 256;
const LONGEST_TEXT: usize = 16 * 1024;

/// A piece of work for one sub-agent, whose `Weir-Agent` is its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Letters, digits and `-_.:`.
    pub id: String,
    /// What it is to achieve.
    pub goal: String,
    /// What it must leave alone.
    pub boundaries: String,
    /// What it is to hand back.
    pub output: String,
    /// How large it is.
    pub sizing: Sizing,
    /// The type of its agent.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What it needs to know.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub context: Option<String>,
    /// The tasks that must be verified first.
    #[serde(default)]
    pub depends_on: BTreeSet<String>,
    /// A verified task that shows work of this size to fit one child.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub precedent: Option<String>,
}

/// A planner's estimate of a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sizing {
    /// The areas of knowledge that it spans.
    pub domains: u64,
    /// The files or documents that it touches.
    pub artifacts: u64,
    /// The bytes that it reads.
    pub bytes: u64,
    /// Its tool calls.
    pub calls: u64,
    /// It has to explore alternatives.
    pub tree_search: bool,
    /// The kinds of work in it.
    pub phases: BTreeSet<Phase>,
}

/// A kind of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    /// Finding things out.
    Discovery,
    /// Making something of them.
    Derivation,
    /// Checking that.
    Review,
}

impl Task {
    /// Whether it is the same work, under whatever id and in whatever words.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.sizing == other.sizing && self.depends_on == other.depends_on
    }
}

impl Sizing {
    fn over(&self, ceilings: Ceilings) -> Vec<String> {
        let measures = [
            ("domains", self.domains, ceilings.domains),
            ("artifacts", self.artifacts, ceilings.artifacts),
            ("bytes", self.bytes, ceilings.bytes),
            ("calls", self.calls, ceilings.calls),
        ];
        let crossed = measures.into_iter().filter(|(_, own, most)| own > most);
        crossed
            .map(|(name, own, most)| format!("{name} is {own}, and one child's ceiling is {most}"))
            .chain(self.tree_search.then(|| "tree_search is not for one child".to_owned()))
            .chain(
                (self.phases.len() == 3)
                    .then(|| "phases has all three, which is too much for one child".to_owned()),
            )
            .collect()
    }

    /// The ways in which it outgrows its precedent.
    fn beyond(
        &self,
        precedent: &Self,
        ceilings: Ceilings,
    ) -> impl Iterator<Item = &'static str> + use<> {
        [
            (self.artifacts > precedent.artifacts.saturating_mul(2), "artifacts more than double"),
            (self.bytes > precedent.bytes.saturating_mul(2), "bytes more than double"),
            (self.domains > precedent.domains, "it adds to domains"),
            (!self.phases.is_subset(&precedent.phases), "it adds to phases"),
            (self.calls > ceilings.calls.max(precedent.calls), "calls cross the ceiling"),
            (self.tree_search && !precedent.tree_search, "it adds tree_search"),
        ]
        .into_iter()
        .filter_map(|(outgrows, how)| outgrows.then_some(how))
    }
}

impl Session {
    /// Adds `tasks`, whose parent will prove itself by the key with this hash.
    pub fn plan(
        &mut self,
        tasks: Vec<Task>,
        parent: Option<&str>,
        parent_key_sha256: &str,
        rules: &Rules<'_>,
    ) -> Result<(), Refusal> {
        self.check_plan(&tasks, None, rules)?;
        self.add_tasks(tasks, parent, parent_key_sha256, rules);
        Ok(())
    }

    /// Whether `tasks` may be added, perhaps in place of the task that they `replace`.
    pub(super) fn check_plan(
        &mut self,
        tasks: &[Task],
        replace: Option<&Task>,
        rules: &Rules<'_>,
    ) -> Result<(), Refusal> {
        self.check_form(tasks).map_err(Refusal::Malformed)?;
        // No mode could run a cycle.
        if self.has_cycle(tasks, replace) {
            let cycle = Refusal::NotAdmissible(vec!["depends_on forms a cycle".to_owned()]);
            return self.object(&Rules { enforce: true, ..*rules }, MAIN_AGENT, Some(cycle));
        }
        let mut faults =
            rules.delegation.map(|delegation| self.faults(tasks, delegation)).unwrap_or_default();
        if let Some(same) = tasks.iter().find(|task| {
            rules.delegation.is_some() && replace.is_some_and(|failed| task.is_like(failed))
        }) {
            faults
                .push(format!("{} has the sizing and depends_on of the task that failed", same.id));
        }
        self.object(
            rules,
            MAIN_AGENT,
            (!faults.is_empty()).then_some(Refusal::NotAdmissible(faults)),
        )
    }

    pub(super) fn add_tasks(
        &mut self,
        tasks: Vec<Task>,
        parent: Option<&str>,
        parent_key_sha256: &str,
        rules: &Rules<'_>,
    ) {
        (self.updated, self.team.plans) = (rules.now, self.team.plans + 1);
        self.team.budget = rules.delegation.and_then(Delegation::total_budget);
        for task in tasks {
            let (id, kind) = (task.id.clone(), task.kind.clone());
            let limits = rules.limits(kind.as_deref());
            let planned = Planned {
                task,
                plan: self.team.plans,
                parent_key_sha256: parent_key_sha256.to_owned(),
                embargoes_after: None,
            };
            let parent = parent.map(str::to_owned);
            self.tell(&id, Action::Planned);
            self.team.children.insert(
                id,
                Child {
                    parent,
                    kind,
                    timeout: limits.timeout,
                    budget: limits.max_tokens,
                    planned: Some(planned),
                    ..Child::default()
                },
            );
        }
    }

    pub(super) fn task(&self, id: &str) -> Option<&Task> {
        Some(&self.team.children.get(id)?.planned.as_ref()?.task)
    }

    fn tasks(&self) -> impl Iterator<Item = &Task> {
        self.team.children.values().filter_map(|child| Some(&child.planned.as_ref()?.task))
    }

    fn check_form(&self, tasks: &[Task]) -> Result<(), String> {
        if tasks.is_empty() || self.tasks().count() + tasks.len() > MOST_TASKS {
            return Err(format!(
                "tasks: there must be at least one, and a session has at most {MOST_TASKS}"
            ));
        }
        for (index, task) in tasks.iter().enumerate() {
            let fault =
                |field: &str, problem: &str| Err(format!("tasks[{index}].{field}: {problem}"));
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte);
            if task.id.trim_matches('.').is_empty()
                || task.id.len() > 128
                || !task.id.bytes().all(is_plain)
            {
                return fault("id", "write up to 128 letters, digits and -_.:");
            }
            if task.id == MAIN_AGENT
                || self.team.children.contains_key(&task.id)
                || tasks[..index].iter().any(|other| other.id == task.id)
            {
                return fault("id", "this is taken; choose another");
            }
            let texts = [
                ("goal", Some(&task.goal)),
                ("boundaries", Some(&task.boundaries)),
                ("output", Some(&task.output)),
                ("type", task.kind.as_ref()),
            ];
            if let Some((field, _)) = texts.iter().find(|(_, text)| {
                text.is_some_and(|text| text.trim().is_empty() || text.len() > LONGEST_TEXT)
            }) {
                return fault(field, "write between a word and 16 KiB");
            }
            if task.context.as_ref().is_some_and(|context| context.len() > LONGEST_TEXT) {
                return fault("context", "write at most 16 KiB");
            }
            let is_replaced = |id: &String| {
                self.team.children.get(id).is_some_and(|child| {
                    child.state.has_failed()
                        && child
                            .planned
                            .as_ref()
                            .is_some_and(|planned| planned.embargoes_after.is_none())
                })
            };
            if task.depends_on.iter().any(is_replaced) {
                return fault(
                    "depends_on",
                    "a postmortem has replaced one of these; name its replacements",
                );
            }
            if !task
                .depends_on
                .iter()
                .all(|id| self.task(id).is_some() || tasks.iter().any(|other| other.id == *id))
            {
                return fault("depends_on", "name only tasks of this plan or an earlier one");
            }
        }
        Ok(())
    }

    /// What depends on a replaced task comes to depend on all that replace it.
    fn has_cycle(&self, new: &[Task], replace: Option<&Task>) -> bool {
        let mut waiting: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for task in self.tasks().chain(new) {
            let inherits = replace.is_some_and(|failed| task.depends_on.contains(&failed.id));
            let inherited = new.iter().filter(|_| inherits).map(|task| task.id.as_str());
            waiting.insert(
                &task.id,
                task.depends_on.iter().map(String::as_str).chain(inherited).collect(),
            );
        }
        while let Some(free) = waiting
            .iter()
            .find(|(_, needs)| needs.iter().all(|id| !waiting.contains_key(id)))
            .map(|(&id, _)| id)
        {
            waiting.remove(free);
        }
        !waiting.is_empty()
    }

    fn faults(&self, tasks: &[Task], delegation: &Delegation) -> Vec<String> {
        let (mut faults, ceilings) = (Vec::new(), delegation.ceilings());
        if !delegation.is_enabled() {
            faults.push("delegation is not enabled, so the main agent must do the work".to_owned());
        }
        if delegation.strategy() == Strategy::Parallel
            && tasks.iter().any(|task| !task.depends_on.is_empty())
        {
            faults.push("the parallel strategy allows no depends_on".to_owned());
        }
        for Task { id, sizing, precedent, .. } in tasks {
            let verified = |id: &str| {
                self.team
                    .children
                    .get(id)
                    .filter(|child| child.state == State::Verified)
                    .and(self.task(id))
            };
            let is_covered = precedent.as_deref().is_some_and(|precedent| {
                let ways: Vec<_> = verified(precedent)
                    .map_or(vec!["it is not a verified task"], |earlier| {
                        sizing.beyond(&earlier.sizing, ceilings).collect()
                    });
                faults.extend(
                    ways.iter()
                        .map(|way| format!("the precedent of {id} does not carry over: {way}")),
                );
                ways.is_empty()
            });
            if tasks.len() == 1 && !is_covered {
                faults.extend(sizing.over(ceilings));
            }
        }
        faults
    }
}
