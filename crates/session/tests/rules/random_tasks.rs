//! Plans, verification and the embargo, checked against an independent model.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use weir_session::{AgentState, Task};

use crate::harness::{Harness, KEY, code, config, slot_request, task};

/// A task's calls, of which nine are too many for one child, and its dependency.
type TaskSpec = (u64, Option<Index>);

#[derive(Clone, Debug)]
enum Event {
    Plan { specs: Vec<TaskSpec>, is_malformed: bool },
    Start { by_request: bool },
    Report,
    Verify { has_key: bool, by_itself: bool, passed: bool },
    Postmortem(Vec<TaskSpec>),
    Advance(u64),
    Restart,
}

fn events() -> impl Strategy<Value = Vec<(Event, Index)>> {
    let specs =
        || vec((select(&[1, 1, 2, 9][..]), prop::option::weighted(0.3, any::<Index>())), 1..3);
    let chance = prop::bool::weighted;
    let event = prop_oneof![
        2 => (specs(), chance(0.2))
            .prop_map(|(specs, is_malformed)| Event::Plan { specs, is_malformed }),
        6 => any::<bool>().prop_map(|by_request| Event::Start { by_request }),
        5 => Just(Event::Report),
        6 => (chance(0.8), chance(0.2), chance(0.7))
            .prop_map(|(has_key, by_itself, passed)| Event::Verify { has_key, by_itself, passed }),
        2 => specs().prop_map(Event::Postmortem),
        2 => (1..8_u64).prop_map(Event::Advance),
        1 => Just(Event::Restart),
    ];
    vec((event, any::<Index>()), 1..100)
}

struct Model {
    harness: Harness,
    ids: Vec<String>,
    verified: BTreeSet<String>,
    /// For each task that has failed, how many tasks existed then, or `None` after its postmortem.
    failures: BTreeMap<String, Option<usize>>,
}

impl Model {
    fn task(&self, id: &str) -> Task {
        self.harness.child(id).task.unwrap()
    }

    fn tasks(&self, specs: &[TaskSpec]) -> Vec<Task> {
        let spec = |(number, (calls, needs)): (usize, &TaskSpec)| {
            let needs = needs.filter(|_| !self.ids.is_empty()).map(|at| at.get(&self.ids).as_str());
            task(&format!("t{number}"), *calls, needs.as_slice())
        };
        (self.ids.len()..).zip(specs).map(spec).collect()
    }

    fn submit(&mut self, tasks: Vec<Task>, failed: Option<&str>) -> bool {
        let before = self.harness.stored();
        let ids: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
        let answer = match failed {
            Some(failed) => self.harness.postmortem(failed, tasks),
            None => self.harness.plan(tasks),
        };
        match answer {
            Ok(()) => self.ids.extend(ids),
            Err(_) => assert_eq!(self.harness.stored(), before),
        }
        answer.is_ok()
    }

    fn answer_to_start(&self, id: &str) -> &'static str {
        let own = self.task(id);
        let is_held = self.failures.iter().any(|(failed, earlier)| {
            let failed = self.task(failed);
            earlier.is_some_and(|count| self.ids[count..].contains(&own.id))
                && (&failed.sizing, &failed.depends_on) == (&own.sizing, &own.depends_on)
        });
        if is_held {
            "embargo"
        } else if own.depends_on.is_subset(&self.verified) {
            "ok"
        } else {
            "not_ready"
        }
    }

    fn apply(&mut self, event: &Event, id: &str) {
        let state = self.harness.child(id).state;
        match *event {
            Event::Plan { ref specs, is_malformed } => {
                let mut tasks = self.tasks(specs);
                tasks.extend(is_malformed.then(|| task("last", 1, &["nobody"])));
                let fits = !is_malformed && !matches!(specs[..], [(9, _)]);
                assert_eq!(self.submit(tasks, None), fits);
            }
            Event::Start { by_request } => {
                let answer = if by_request {
                    code(self.harness.request(&slot_request(1, id, None)))
                } else {
                    code(self.harness.start(id))
                };
                self.harness.release(1, 0);
                match state {
                    AgentState::Planned | AgentState::Rejected => {
                        assert_eq!(answer, self.answer_to_start(id));
                    }
                    AgentState::TimedOut => assert_ne!(answer, "ok"),
                    _ => {}
                }
            }
            Event::Report => drop(self.harness.report(id)),
            Event::Verify { has_key, by_itself, passed } => {
                let (by, key) = (by_itself.then_some(id), if has_key { KEY } else { "a guess" });
                drop(
                    self.harness.apply(|session, rules| session.verify(id, by, key, passed, rules)),
                );
                if has_key && !by_itself && passed && state == AgentState::Reported {
                    self.verified.insert(id.to_owned());
                }
            }
            Event::Postmortem(ref specs) => {
                if self.submit(self.tasks(specs), Some(id)) {
                    assert!(self.failures.insert(id.to_owned(), None).flatten().is_some());
                }
            }
            Event::Advance(seconds) => self.harness.advance(seconds),
            Event::Restart => self.harness.restart(),
        }
    }
}

proptest! {
    #![proptest_config(config(192))]

    #[test]
    fn tasks_follow_their_parent_their_graph_and_the_embargo(events in events()) {
        let mut harness = Harness::new("delegation: {max_concurrent: 999, timeout: 10}");
        harness.plan(vec![task("t0", 1, &[]), task("t1", 1, &[])]).unwrap();
        let (verified, failures) = Default::default();
        let mut run = Model { harness, ids: vec!["t0".into(), "t1".into()], verified, failures };
        for (event, which) in events {
            run.apply(&event, &which.get(&run.ids).clone());
            for child in run.harness.session.team().agents {
                prop_assert_eq!(child.state == AgentState::Verified, run.verified.contains(&child.id));
                let is_ready = child.task.unwrap().depends_on.is_subset(&run.verified);
                prop_assert!(is_ready || child.state == AgentState::Planned);
                if child.state == AgentState::TimedOut {
                    run.failures.entry(child.id).or_insert(Some(run.ids.len()));
                }
            }
        }
    }
}
