//! Plans, verification and the embargo, checked against an account that is kept from the outside.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use weir_session::{State, Task};

use crate::world::{KEY, World, ask, code, config, task};

/// A task's calls, of which nine are too many for one child, and what it depends on.
type Draft = (u64, Option<Index>);

#[derive(Clone, Debug)]
enum Event {
    Plan { drafts: Vec<Draft>, is_malformed: bool },
    Start { by_request: bool },
    Report,
    Verify { has_key: bool, by_itself: bool, passed: bool },
    Postmortem(Vec<Draft>),
    Pass(u64),
    Restart,
}

fn events() -> impl Strategy<Value = Vec<(Event, Index)>> {
    let drafts =
        || vec((select(&[1, 1, 2, 9][..]), prop::option::weighted(0.3, any::<Index>())), 1..3);
    let chance = prop::bool::weighted;
    let event = prop_oneof![
        2 => (drafts(), chance(0.2))
            .prop_map(|(drafts, is_malformed)| Event::Plan { drafts, is_malformed }),
        6 => any::<bool>().prop_map(|by_request| Event::Start { by_request }),
        5 => Just(Event::Report),
        6 => (chance(0.8), chance(0.2), chance(0.7))
            .prop_map(|(has_key, by_itself, passed)| Event::Verify { has_key, by_itself, passed }),
        2 => drafts().prop_map(Event::Postmortem),
        2 => (1..8_u64).prop_map(Event::Pass),
        1 => Just(Event::Restart),
    ];
    vec((event, any::<Index>()), 1..100)
}

struct Run {
    world: World,
    ids: Vec<String>,
    verified: BTreeSet<String>,
    /// For each task that has failed, how many there were by then. None after its postmortem.
    failures: BTreeMap<String, Option<usize>>,
}

impl Run {
    fn task(&self, id: &str) -> Task {
        self.world.child(id).task.unwrap()
    }

    fn tasks(&self, drafts: &[Draft]) -> Vec<Task> {
        let draft = |(number, (calls, needs)): (usize, &Draft)| {
            let needs = needs.filter(|_| !self.ids.is_empty()).map(|at| at.get(&self.ids).as_str());
            task(&format!("t{number}"), *calls, needs.as_slice())
        };
        (self.ids.len()..).zip(drafts).map(draft).collect()
    }

    fn submit(&mut self, tasks: Vec<Task>, failed: Option<&str>) -> bool {
        let before = self.world.stored();
        let ids: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
        let answer = match failed {
            Some(failed) => self.world.postmortem(failed, tasks),
            None => self.world.plan(tasks),
        };
        match answer {
            Ok(()) => self.ids.extend(ids),
            Err(_) => assert_eq!(self.world.stored(), before),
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
        let state = self.world.child(id).state;
        match *event {
            Event::Plan { ref drafts, is_malformed } => {
                let mut tasks = self.tasks(drafts);
                tasks.extend(is_malformed.then(|| task("last", 1, &["nobody"])));
                let fits = !is_malformed && !matches!(drafts[..], [(9, _)]);
                assert_eq!(self.submit(tasks, None), fits);
            }
            Event::Start { by_request } => {
                let answer = if by_request {
                    code(self.world.request(&ask(1, id, None)))
                } else {
                    code(self.world.start(id))
                };
                self.world.release(1, 0);
                match state {
                    State::Planned | State::Rejected => {
                        assert_eq!(answer, self.answer_to_start(id));
                    }
                    State::TimedOut => assert_ne!(answer, "ok"),
                    _ => {}
                }
            }
            Event::Report => drop(self.world.report(id)),
            Event::Verify { has_key, by_itself, passed } => {
                let (by, key) = (by_itself.then_some(id), if has_key { KEY } else { "a guess" });
                drop(self.world.act(|session, rules| session.verify(id, by, key, passed, rules)));
                if has_key && !by_itself && passed && state == State::Reported {
                    self.verified.insert(id.to_owned());
                }
            }
            Event::Postmortem(ref drafts) => {
                if self.submit(self.tasks(drafts), Some(id)) {
                    assert!(self.failures.insert(id.to_owned(), None).flatten().is_some());
                }
            }
            Event::Pass(seconds) => self.world.pass(seconds),
            Event::Restart => self.world.restart(),
        }
    }
}

proptest! {
    #![proptest_config(config(192))]

    #[test]
    fn tasks_follow_their_parent_their_graph_and_the_embargo(events in events()) {
        let mut world = World::new("delegation: {max_concurrent: 999, timeout: 10}");
        world.plan(vec![task("t0", 1, &[]), task("t1", 1, &[])]).unwrap();
        let (verified, failures) = Default::default();
        let mut run = Run { world, ids: vec!["t0".into(), "t1".into()], verified, failures };
        for (event, which) in events {
            run.apply(&event, &which.get(&run.ids).clone());
            for child in run.world.session.team().agents {
                prop_assert_eq!(child.state == State::Verified, run.verified.contains(&child.id));
                let is_ready = child.task.unwrap().depends_on.is_subset(&run.verified);
                prop_assert!(is_ready || child.state == State::Planned);
                if child.state == State::TimedOut {
                    run.failures.entry(child.id).or_insert(Some(run.ids.len()));
                }
            }
        }
    }
}
