//! Slots, budgets and clocks, checked against an independent model.

use std::collections::BTreeMap;
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use weir_session::{AgentState, LEASE, SlotDecision, SlotRequest, TokenUse};
use weir_wire::provider::OutputLimit;

use crate::harness::{Harness, config, granted, slot_request};

const OWN_BUDGET: u64 = 300;
const TOTAL_BUDGET: u64 = 900;
const TIMEOUT: u64 = 25;

#[derive(Clone, Debug)]
enum Event {
    Request { agent: u8, output: OutputLimit, input: u64 },
    Poll(Index),
    HangUpInQueue(Index),
    Renew(Index),
    Release { which: Index, percent: u64, is_final_turn: bool },
    HangUpInFlight(Index),
    Advance(u64),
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
            |(which, percent, is_final_turn)| Event::Release { which, percent, is_final_turn }
        ),
        1 => any::<Index>().prop_map(Event::HangUpInFlight),
        3 => (1..8_u64).prop_map(Event::Advance),
        1 => Just(Event::Restart),
    ];
    vec(event, 1..120)
}

struct Pending {
    request: SlotRequest,
    most_output: u64,
    renewed: u64,
}

struct Model {
    harness: Harness,
    slots: usize,
    counts_input: bool,
    in_flight: Vec<Pending>,
    waiting: Vec<Pending>,
    spent: u64,
    clocks: BTreeMap<String, u64>,
}

fn take(from: &mut Vec<Pending>, which: Index) -> Option<Pending> {
    (!from.is_empty()).then(|| from.remove(which.index(from.len())))
}

fn has(list: &[Pending], agent: &str) -> bool {
    list.iter().any(|pending| pending.request.agent_ref.id() == agent)
}

impl Model {
    fn new(slots: usize, counts_input: bool) -> Self {
        let count = if counts_input { "total" } else { "output" };
        let harness = Harness::new(&format!(
            "delegation: {{max_concurrent: {slots}, timeout: {TIMEOUT}, count: {count}, \
             subagent_max_tokens: {OWN_BUDGET}, total_delegation_budget: {TOTAL_BUDGET}}}"
        ));
        let (in_flight, waiting, clocks) = Default::default();
        Self { harness, slots, counts_input, in_flight, waiting, spent: 0, clocks }
    }

    fn cost(&self, input: u64, output: u64) -> u64 {
        output + if self.counts_input { input } else { 0 }
    }

    fn request(&mut self, request: SlotRequest) {
        let place = self.waiting.iter().position(|pending| pending.request.id == request.id);
        let ahead = place.unwrap_or(self.waiting.len());
        place.map(|place| self.waiting.remove(place));
        let (answer, renewed) = (self.harness.request(&request), self.harness.seconds);
        assert!(self.harness.enforce || answer == Ok(granted(None)), "observe answered {answer:?}");
        match answer {
            Ok(SlotDecision::Granted { limit, .. }) => {
                let OutputLimit { asked, least, answers } = request.output;
                assert_eq!(ahead, 0, "it passed an earlier request");
                assert!(limit.is_none_or(|to| to >= least && asked.is_none_or(|from| to < from)));
                self.clocks.entry(request.agent_ref.id().to_owned()).or_default();
                let most_output = limit.or(asked).unwrap_or(128_000) * answers;
                self.in_flight.push(Pending { request, most_output, renewed });
            }
            Ok(SlotDecision::Wait) => {
                self.waiting.insert(ahead, Pending { request, most_output: 0, renewed });
            }
            Err(_) => {}
        }
    }

    fn release(&mut self, pending: Option<Pending>, used: impl FnOnce(&Pending) -> TokenUse) {
        let Some(pending) = pending else { return };
        let used = used(&pending);
        self.spent += self.cost(used.input, used.output);
        self.harness.apply(|session, rules| session.release(pending.request.id, used, rules));
    }

    fn advance(&mut self, seconds: u64) {
        for (agent, clock) in &mut self.clocks {
            if has(&self.in_flight, agent) || !has(&self.waiting, agent) {
                *clock += seconds;
            }
        }
        self.harness.advance(seconds);
        let now = self.harness.seconds;
        let has_lapsed = |pending: &mut Pending| now - pending.renewed > LEASE.as_secs();
        self.waiting.retain_mut(|pending| !has_lapsed(pending));
        for pending in self.in_flight.extract_if(.., has_lapsed).collect::<Vec<_>>() {
            self.spent += self.cost(pending.request.input, pending.most_output);
        }
    }

    fn apply(&mut self, id: u64, event: &Event) {
        match *event {
            Event::Request { agent, output, input } => {
                self.request(SlotRequest {
                    output,
                    input,
                    ..slot_request(id, &agent.to_string(), None)
                });
            }
            Event::Poll(which) if !self.waiting.is_empty() => {
                self.request(which.get(&self.waiting).request.clone());
            }
            Event::Renew(which) if !self.in_flight.is_empty() => {
                let pending = which.get_mut(&mut self.in_flight);
                pending.renewed = self.harness.seconds;
                self.harness.apply(|session, rules| session.renew(pending.request.id, rules.now));
            }
            Event::Poll(_) | Event::Renew(_) => {}
            Event::HangUpInQueue(which) => {
                let pending = take(&mut self.waiting, which);
                self.release(pending, |_| TokenUse::default());
            }
            Event::HangUpInFlight(which) => {
                let pending = take(&mut self.in_flight, which);
                self.release(pending, |_| TokenUse::default());
            }
            Event::Release { which, percent, is_final_turn } => {
                let pending = take(&mut self.in_flight, which);
                self.release(pending, |pending| TokenUse {
                    input: pending.request.input,
                    output: pending.most_output * percent / 100,
                    is_final_turn,
                });
            }
            Event::Advance(seconds) => self.advance(seconds),
            Event::Restart => self.harness.restart(),
        }
    }

    fn reserved(&self, by: impl Fn(&str) -> bool) -> u64 {
        let own = self.in_flight.iter().filter(|pending| by(pending.request.agent_ref.id()));
        own.map(|pending| self.cost(pending.request.input, pending.most_output)).sum()
    }

    fn check(&self) {
        let team = self.harness.session.team();
        assert!(self.in_flight.len() <= self.slots);
        assert_eq!((team.tokens, team.reserved), (self.spent, self.reserved(|_| true)));
        assert!(team.tokens + team.reserved <= TOTAL_BUDGET);
        for child in team.agents {
            assert!(child.tokens + self.reserved(|id| id == child.id) <= OWN_BUDGET);
            assert_eq!(child.live, has(&self.in_flight, &child.id));
            assert_eq!(child.queued, !child.live && has(&self.waiting, &child.id));
            let clock = self.clocks.get(&child.id).copied().unwrap_or_default();
            if child.state == AgentState::Running {
                assert_eq!(Duration::from_secs_f64(child.seconds), Duration::from_secs(clock));
                assert!(clock < TIMEOUT);
            }
            assert!(child.state != AgentState::TimedOut || clock >= TIMEOUT);
        }
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn slots_budgets_and_clocks_hold(events in events(), slots in 1..4_usize, total: bool) {
        let mut run = Model::new(slots, total);
        for (id, event) in (0..).zip(&events) {
            run.apply(id, event);
            run.check();
        }
        loop {
            while let Some(pending) = run.in_flight.pop() {
                run.release(Some(pending), |pending| TokenUse { output: pending.most_output, ..TokenUse::default() });
            }
            run.check();
            let Some(first) = run.waiting.first().map(|pending| pending.request.clone()) else { break };
            let before = run.waiting.len();
            run.request(first);
            prop_assert_eq!(run.waiting.len(), before - 1, "it waits for nothing");
        }
        prop_assert_eq!(run.harness.session.team().reserved, 0);
    }

    #[test]
    fn observe_never_refuses_queues_or_lowers(events in events(), total: bool) {
        let mut run = Model::new(1, total);
        run.harness.enforce = false;
        for (id, event) in (0..).zip(&events) {
            run.apply(id, event);
        }
    }
}
