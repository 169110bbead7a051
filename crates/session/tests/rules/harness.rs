//! A session under a policy, on a simulated clock.

use std::time::Duration;

use jiff::Timestamp;
use proptest::test_runner::{Config, RngSeed};
use weir_policy::Policy;
use weir_session::{
    AgentRef, ChildStatus, FailureCause, Phase, Refusal, Session, SessionRules, Sizing,
    SlotDecision, SlotRequest, Task, TokenUse,
};
use weir_wire::provider::OutputLimit;

pub(crate) const KEY: &str = "the parent's";

pub(crate) fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) struct Harness {
    pub(crate) session: Session,
    pub(crate) enforce: bool,
    pub(crate) seconds: u64,
    policy: Policy,
}

impl Harness {
    pub(crate) fn new(sections: &str) -> Self {
        let source = format!(
            "kind: fak/tool-result-budget\nversion: 1.0.0\nname: test\nmode: enforce\n\
             default: {{initial: {{bytes: 16KiB, items: 100}}}}\n{sections}\n"
        );
        let policy = Policy::parse(source.as_bytes(), "test").unwrap();
        Self { session: Session::default(), enforce: true, seconds: 0, policy }
    }

    pub(crate) fn apply<T>(
        &mut self,
        change: impl FnOnce(&mut Session, &SessionRules<'_>) -> T,
    ) -> T {
        let rules = SessionRules {
            delegation: self.policy.delegation(),
            calls: self.policy.calls(),
            breaker: self.policy.breaker(),
            enforce: self.enforce,
            now: Timestamp::UNIX_EPOCH + Duration::from_secs(1_000_000 + self.seconds),
        };
        self.session.tick(rules.now);
        change(&mut self.session, &rules)
    }

    pub(crate) fn advance(&mut self, seconds: u64) {
        self.seconds += seconds;
        self.apply(|_, _| ());
    }

    pub(crate) fn stored(&mut self) -> String {
        self.apply(|session, _| serde_json::to_string(session).unwrap())
    }

    pub(crate) fn restart(&mut self) {
        self.session = serde_json::from_str(&self.stored()).unwrap();
    }

    pub(crate) fn child(&self, id: &str) -> ChildStatus {
        self.session.team().agents.into_iter().find(|child| child.id == id).unwrap()
    }

    pub(crate) fn request(&mut self, request: &SlotRequest) -> Result<SlotDecision, Refusal> {
        self.apply(|session, rules| session.request(request, rules))
    }

    pub(crate) fn release(&mut self, id: u64, output: u64) {
        self.apply(|session, rules| {
            session.release(id, TokenUse { output, ..TokenUse::default() }, rules);
        });
    }

    pub(crate) fn plan(&mut self, tasks: Vec<Task>) -> Result<(), Refusal> {
        self.apply(|session, rules| session.plan(tasks, None, KEY, rules))
    }

    pub(crate) fn start(&mut self, id: &str) -> Result<(), Refusal> {
        self.apply(|session, rules| session.start(id, rules))
    }

    pub(crate) fn report(&mut self, id: &str) -> Result<(), Refusal> {
        self.apply(|session, rules| session.report(id, rules))
    }

    pub(crate) fn verify(&mut self, id: &str, passed: bool) -> Result<(), Refusal> {
        self.apply(|session, rules| session.verify(id, None, KEY, passed, rules))
    }

    pub(crate) fn finish(&mut self, id: &str) {
        self.start(id).and_then(|()| self.report(id)).and_then(|()| self.verify(id, true)).unwrap();
    }

    pub(crate) fn postmortem(&mut self, id: &str, tasks: Vec<Task>) -> Result<(), Refusal> {
        let cause = FailureCause::OversizedScope;
        self.apply(|session, rules| session.postmortem(id, None, KEY, cause, tasks, rules))
    }
}

pub(crate) fn slot_request(id: u64, agent: &str, asked: Option<u64>) -> SlotRequest {
    let agent_ref = AgentRef { agent: Some(agent.to_owned()), ..AgentRef::default() };
    SlotRequest { id, agent_ref, output: OutputLimit { asked, least: 1, answers: 1 }, input: 0 }
}

pub(crate) fn granted(limit: Option<u64>) -> SlotDecision {
    SlotDecision::Granted { limit, model: None }
}

pub(crate) fn task(id: &str, calls: u64, depends_on: &[&str]) -> Task {
    let phases = [Phase::Discovery].into();
    Task {
        id: id.to_owned(),
        goal: format!("The goal of {id}"),
        boundaries: "Read only".to_owned(),
        output: "A list".to_owned(),
        sizing: Sizing {
            domains: 1,
            artifacts: 4,
            bytes: 102_400,
            calls,
            tree_search: false,
            phases,
        },
        kind: None,
        context: None,
        depends_on: depends_on.iter().map(|&id| id.to_owned()).collect(),
        precedent: None,
    }
}

pub(crate) fn code<T>(result: Result<T, Refusal>) -> &'static str {
    result.map_or_else(|refusal| refusal.code(), |_| "ok")
}
