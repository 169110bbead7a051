//! Slots, budgets and clocks, checked against an account that is kept from the outside.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use weir_session::{LEASE, SlotDecision, SlotRequest, State, TokenUse};
use weir_wire::provider::OutputLimit;

use crate::world::{World, ask, config, go};

const OWN_BUDGET: u64 = 300;
const TOTAL_BUDGET: u64 = 900;
const TIMEOUT: u64 = 25;

#[derive(Clone, Debug)]
enum Event {
    Request { agent: u8, output: OutputLimit, input: u64 },
    Poll(Index),
    HangUpInQueue(Index),
    Renew(Index),
    Release { which: Index, percent: u64, is_last_word: bool },
    HangUpInFlight(Index),
    Pass(u64),
    Restart,
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    let output = (prop::option::weighted(0.9, 40..160_u64), 1..40_u64, 1..3_u64)
        .prop_map(|(asked, least, answers)| OutputLimit { asked, least, answers });
    let event = prop_oneof![
        6 => (0..6_u8, output, 0..30_u64)
            .prop_map(|(agent, output, input)| Event::Request { agent, output, input }),
        6 => any::<Index>().prop_map(Event::Poll),
        1 => any::<Index>().prop_map(Event::HangUpInQueue),
        2 => any::<Index>().prop_map(Event::Renew),
        4 => (any::<Index>(), 0..=100_u64, any::<bool>()).prop_map(
            |(which, percent, is_last_word)| Event::Release { which, percent, is_last_word }
        ),
        1 => any::<Index>().prop_map(Event::HangUpInFlight),
        3 => (1..8_u64).prop_map(Event::Pass),
        1 => Just(Event::Restart),
    ];
    vec(event, 1..120)
}

struct Open {
    ask: SlotRequest,
    most_output: u64,
    renewed: u64,
}

struct Run {
    world: World,
    slots: usize,
    counts_input: bool,
    flying: Vec<Open>,
    waiting: Vec<Open>,
    spent: u64,
    clocks: BTreeMap<String, u64>,
}

fn take(from: &mut Vec<Open>, which: Index) -> Option<Open> {
    (!from.is_empty()).then(|| from.remove(which.index(from.len())))
}

fn has(list: &[Open], agent: &str) -> bool {
    list.iter().any(|open| open.ask.speaker.id() == agent)
}

impl Run {
    fn new(slots: usize, counts_input: bool) -> Self {
        let count = if counts_input { "total" } else { "output" };
        let world = World::new(&format!(
            "delegation: {{max_concurrent: {slots}, timeout: {TIMEOUT}, count: {count}, \
             subagent_max_tokens: {OWN_BUDGET}, total_delegation_budget: {TOTAL_BUDGET}}}"
        ));
        let (flying, waiting, clocks) = Default::default();
        Self { world, slots, counts_input, flying, waiting, spent: 0, clocks }
    }

    fn cost(&self, input: u64, output: u64) -> u64 {
        output + if self.counts_input { input } else { 0 }
    }

    fn request(&mut self, ask: SlotRequest) {
        let place = self.waiting.iter().position(|open| open.ask.id == ask.id);
        let ahead = place.unwrap_or(self.waiting.len());
        place.map(|place| self.waiting.remove(place));
        let (answer, renewed) = (self.world.request(&ask), self.world.seconds);
        assert!(self.world.enforce || answer == Ok(go(None)), "observe answered {answer:?}");
        match answer {
            Ok(SlotDecision::Go { limit, .. }) => {
                let OutputLimit { asked, least, answers } = ask.output;
                assert_eq!(ahead, 0, "it passed an earlier request");
                assert!(limit.is_none_or(|to| to >= least && asked.is_none_or(|from| to < from)));
                self.clocks.entry(ask.speaker.id().to_owned()).or_default();
                let most_output = limit.or(asked).unwrap_or(128_000) * answers;
                self.flying.push(Open { ask, most_output, renewed });
            }
            Ok(SlotDecision::Wait) => {
                self.waiting.insert(ahead, Open { ask, most_output: 0, renewed })
            }
            Err(_) => {}
        }
    }

    fn release(&mut self, open: Option<Open>, used: impl FnOnce(&Open) -> TokenUse) {
        let Some(open) = open else { return };
        let used = used(&open);
        self.spent += self.cost(used.input, used.output);
        self.world.act(|session, rules| session.release(open.ask.id, used, rules));
    }

    fn pass(&mut self, seconds: u64) {
        for (agent, clock) in &mut self.clocks {
            if has(&self.flying, agent) || !has(&self.waiting, agent) {
                *clock += seconds;
            }
        }
        self.world.pass(seconds);
        let now = self.world.seconds;
        let has_lapsed = |open: &mut Open| now - open.renewed > LEASE.as_secs();
        self.waiting.retain_mut(|open| !has_lapsed(open));
        for open in self.flying.extract_if(.., has_lapsed).collect::<Vec<_>>() {
            self.spent += self.cost(open.ask.input, open.most_output);
        }
    }

    fn apply(&mut self, id: u64, event: &Event) {
        match *event {
            Event::Request { agent, output, input } => {
                self.request(SlotRequest { output, input, ..ask(id, &agent.to_string(), None) });
            }
            Event::Poll(which) if !self.waiting.is_empty() => {
                self.request(which.get(&self.waiting).ask.clone());
            }
            Event::Renew(which) if !self.flying.is_empty() => {
                let open = which.get_mut(&mut self.flying);
                open.renewed = self.world.seconds;
                self.world.act(|session, rules| session.renew(open.ask.id, rules.now));
            }
            Event::Poll(_) | Event::Renew(_) => {}
            Event::HangUpInQueue(which) => {
                let open = take(&mut self.waiting, which);
                self.release(open, |_| TokenUse::default());
            }
            Event::HangUpInFlight(which) => {
                let open = take(&mut self.flying, which);
                self.release(open, |_| TokenUse::default());
            }
            Event::Release { which, percent, is_last_word } => {
                let open = take(&mut self.flying, which);
                self.release(open, |open| TokenUse {
                    input: open.ask.input,
                    output: open.most_output * percent / 100,
                    is_last_word,
                });
            }
            Event::Pass(seconds) => self.pass(seconds),
            Event::Restart => self.world.restart(),
        }
    }

    fn reserved(&self, by: impl Fn(&str) -> bool) -> u64 {
        let own = self.flying.iter().filter(|open| by(open.ask.speaker.id()));
        own.map(|open| self.cost(open.ask.input, open.most_output)).sum()
    }

    fn check(&self) {
        let team = self.world.session.team();
        assert!(self.flying.len() <= self.slots);
        assert_eq!((team.tokens, team.reserved), (self.spent, self.reserved(|_| true)));
        assert!(team.tokens + team.reserved <= TOTAL_BUDGET);
        for child in team.agents {
            assert!(child.tokens + self.reserved(|id| id == child.id) <= OWN_BUDGET);
            assert_eq!(child.live, has(&self.flying, &child.id));
            assert_eq!(child.queued, !child.live && has(&self.waiting, &child.id));
            let clock = self.clocks.get(&child.id).copied().unwrap_or_default();
            if child.state == State::Running {
                assert_eq!(Duration::from_secs_f64(child.seconds), Duration::from_secs(clock));
                assert!(clock < TIMEOUT);
            }
            assert!(child.state != State::TimedOut || clock >= TIMEOUT);
        }
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn slots_budgets_and_clocks_hold(events in events(), slots in 1..4_usize, total: bool) {
        let mut run = Run::new(slots, total);
        for (id, event) in (0..).zip(&events) {
            run.apply(id, event);
            run.check();
        }
        loop {
            while let Some(open) = run.flying.pop() {
                run.release(Some(open), |open| TokenUse { output: open.most_output, ..TokenUse::default() });
            }
            run.check();
            let Some(first) = run.waiting.first().map(|open| open.ask.clone()) else { break };
            let before = run.waiting.len();
            run.request(first);
            prop_assert_eq!(run.waiting.len(), before - 1, "it waits for nothing");
        }
        prop_assert_eq!(run.world.session.team().reserved, 0);
    }

    #[test]
    fn observe_never_refuses_queues_or_lowers(events in events(), total: bool) {
        let mut run = Run::new(1, total);
        run.world.enforce = false;
        for (id, event) in (0..).zip(&events) {
            run.apply(id, event);
        }
    }
}
