//! Admits a plan: one task that is small enough for one child, or a graph of them.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use weir_policy::{Ceilings, Delegation, Strategy};

use super::{Child, PlannedTask};
use crate::{Action, AgentState, MAIN_AGENT, Refusal, Session, SessionRules};

/// The most tasks in one session.
const MAX_TASKS: usize = 256;
/// The largest size of each text field of a task.
const MAX_TEXT_BYTES: usize = 16 * 1024;

/// A piece of work for one sub-agent, whose `Weir-Agent` is its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// Letters, digits and `-_.:`.
    pub id: String,
    /// What the sub-agent must achieve.
    pub goal: String,
    /// What the sub-agent must leave alone.
    pub boundaries: String,
    /// What the sub-agent must hand back.
    pub output: String,
    pub sizing: Sizing,
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// What the sub-agent needs to know.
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
    /// The areas of knowledge that the task spans.
    pub domains: u64,
    /// The files or documents that the task touches.
    pub artifacts: u64,
    /// The bytes that the task reads.
    pub bytes: u64,
    /// The tool calls that the task makes.
    pub calls: u64,
    /// The task has to explore alternatives.
    pub tree_search: bool,
    pub phases: BTreeSet<Phase>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Discovery,
    /// Producing something from what was discovered.
    Derivation,
    Review,
}

impl Task {
    /// Whether `other` is the same work, whatever its id and wording.
    pub(super) fn is_same_work(&self, other: &Self) -> bool {
        self.sizing == other.sizing && self.depends_on == other.depends_on
    }
}

impl Sizing {
    fn exceeded_ceilings(&self, ceilings: Ceilings) -> Vec<String> {
        let measures = [
            ("domains", self.domains, ceilings.domains),
            ("artifacts", self.artifacts, ceilings.artifacts),
            ("bytes", self.bytes, ceilings.bytes),
            ("calls", self.calls, ceilings.calls),
        ];
        let exceeded = measures.into_iter().filter(|(_, own, limit)| own > limit);
        let all_phases = "phases has all three, which is too much for one child";
        exceeded
            .map(|(name, own, limit)| {
                format!("{name} is {own}, and one child's ceiling is {limit}")
            })
            .chain(self.tree_search.then(|| "tree_search is not for one child".to_owned()))
            .chain((self.phases.len() == 3).then(|| all_phases.to_owned()))
            .collect()
    }

    /// The ways in which this sizing outgrows that of a `precedent`.
    fn growth_over(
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
    /// Adds `tasks`. Their parent later identifies itself with the key that has this hash.
    pub fn plan(
        &mut self,
        tasks: Vec<Task>,
        parent: Option<&str>,
        parent_key_sha256: &str,
        rules: &SessionRules<'_>,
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
        rules: &SessionRules<'_>,
    ) -> Result<(), Refusal> {
        self.validate(tasks).map_err(Refusal::Malformed)?;
        // No mode could run a cycle.
        if self.has_cycle(tasks, replace) {
            let cycle = Refusal::NotAdmissible(vec!["depends_on forms a cycle".to_owned()]);
            return self.check(MAIN_AGENT, Some(cycle), true);
        }
        let Some(delegation) = rules.delegation else { return Ok(()) };
        let mut faults = self.faults(tasks, delegation);
        let same = replace.and_then(|failed| tasks.iter().find(|task| task.is_same_work(failed)));
        if let Some(Task { id, .. }) = same {
            faults.push(format!("{id} has the sizing and depends_on of the task that failed"));
        }
        let violation = (!faults.is_empty()).then_some(Refusal::NotAdmissible(faults));
        self.check(MAIN_AGENT, violation, rules.enforce)
    }

    pub(super) fn add_tasks(
        &mut self,
        tasks: Vec<Task>,
        parent: Option<&str>,
        parent_key_sha256: &str,
        rules: &SessionRules<'_>,
    ) {
        (self.updated, self.team.plans) = (rules.now, self.team.plans + 1);
        self.team.budget = rules.delegation.and_then(Delegation::total_budget);
        for task in tasks {
            let (id, kind) = (task.id.clone(), task.kind.clone());
            let limits = rules.limits(kind.as_deref());
            let planned = PlannedTask {
                task,
                plan: self.team.plans,
                parent_key_sha256: parent_key_sha256.to_owned(),
                embargoes_after: None,
            };
            let child = Child {
                parent: parent.map(str::to_owned),
                kind,
                timeout: limits.timeout,
                budget: limits.max_tokens,
                planned: Some(Box::new(planned.into())),
                ..Child::default()
            };
            self.emit(&id, Action::Planned);
            self.team.children.insert(id, child.into());
        }
    }

    fn validate(&self, tasks: &[Task]) -> Result<(), String> {
        if tasks.is_empty() || self.team.all_planned().count() + tasks.len() > MAX_TASKS {
            return Err(format!(
                "tasks: there must be at least one, and a session has at most {MAX_TASKS}"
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
                text.is_some_and(|text| text.trim().is_empty() || text.len() > MAX_TEXT_BYTES)
            }) {
                return fault(field, "write between a word and 16 KiB");
            }
            if task.context.as_ref().is_some_and(|context| context.len() > MAX_TEXT_BYTES) {
                return fault("context", "write at most 16 KiB");
            }
            let mut earlier = task.depends_on.iter().filter_map(|id| self.team.children.get(id));
            if earlier.any(|child| {
                child.planned.is_some() && child.state.has_failed() && !child.is_embargoed()
            }) {
                let problem = "a postmortem has replaced one of these; name its replacements";
                return fault("depends_on", problem);
            }
            let is_known = |id: &String| {
                self.team.planned(id).is_some() || tasks.iter().any(|other| other.id == *id)
            };
            if !task.depends_on.iter().all(is_known) {
                return fault("depends_on", "name only tasks of this plan or an earlier one");
            }
        }
        Ok(())
    }

    /// A task that depends on the replaced task counts as depending on all of its replacements.
    fn has_cycle(&self, new: &[Task], replace: Option<&Task>) -> bool {
        let mut waiting: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for task in self.team.all_planned().map(|planned| &planned.task).chain(new) {
            let inherits = replace.is_some_and(|failed| task.depends_on.contains(&failed.id));
            let inherited = new.iter().filter(|_| inherits).map(|task| task.id.as_str());
            let needs = task.depends_on.iter().map(String::as_str).chain(inherited);
            waiting.insert(&task.id, needs.collect());
        }
        while let Some((&free, _)) =
            waiting.iter().find(|(_, needs)| needs.iter().all(|id| !waiting.contains_key(id)))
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
            let is_covered = precedent.as_deref().is_some_and(|precedent| {
                let ways = match (self.team.state(precedent), self.team.planned(precedent)) {
                    (Some(AgentState::Verified), Some(earlier)) => {
                        sizing.growth_over(&earlier.task.sizing, ceilings).collect()
                    }
                    _ => vec!["it is not a verified task"],
                };
                let fault = |way| format!("the precedent of {id} does not carry over: {way}");
                faults.extend(ways.iter().map(fault));
                ways.is_empty()
            });
            if tasks.len() == 1 && !is_covered {
                faults.extend(sizing.exceeded_ceilings(ceilings));
            }
        }
        faults
    }
}
