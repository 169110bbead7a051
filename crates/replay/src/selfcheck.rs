//! Fixed calls through the real pipeline, each with the outcome that it must have.

use serde::Serialize;
use serde_json::{Value, json};
use weir_events::PolicyIdentity;
use weir_pipeline::{Blocking, Call, Reply, ResultMeta, Seam};
use weir_policy::{Mode, Overrides, Policy};
use weir_wire::Arguments;

use crate::error::ReplayError;
use crate::harness::{self, Harness};

const SEAM: Seam = Seam::Mcp;

/// `w1_` and the characters that name a token's result.
const RESULT_PREFIX_LEN: usize = 3 + 16;

/// The outcome of every case. The report is the same on every run.
#[derive(Debug, Serialize)]
pub struct Selfcheck {
    pub passed: bool,
    weir: &'static str,
    policy: PolicyIdentity,
    cases: Vec<Check>,
}

#[derive(Debug, Serialize)]
struct Check {
    name: &'static str,
    passed: bool,
    expected: Value,
    observed: Value,
}

impl Check {
    fn new(name: &'static str, observed: Value, expected: Value) -> Self {
        Self { name, passed: observed == expected, expected, observed }
    }
}

/// Runs every case, under the built-in self-check policy.
pub fn selfcheck(io: Blocking) -> Result<Selfcheck, ReplayError> {
    let policy = Policy::parse(include_bytes!("selfcheck.yaml"), "selfcheck.yaml")
        .expect("its policy is valid");
    let enforce = Harness::new(io, &policy, Mode::Enforce)?;
    let observe = enforce.sharing_store(&policy, Mode::Observe);
    let other_policy = policy.derive("list", Overrides { items: Some(21), ..Overrides::default() });
    let other = enforce.sharing_store(&other_policy.expect("21 is a valid cap"), Mode::Enforce);

    let call = |tool| Call::new(SEAM, "selfcheck", tool);
    let exhaustive = Call { exhaustive: true, ..call("search") };
    let calls = [
        ("lowered_in_enforce", &enforce, call("search"), (10, "clamp", 10)),
        ("unchanged_in_observe", &observe, call("search"), (500, "cut", 500)),
        ("exhaustive_intent_is_not_lowered", &enforce, exhaustive, (500, "cut", 20)),
        ("unknown_tool_is_not_lowered", &enforce, call("unknown"), (500, "cut", 20)),
        ("live_exemption", &enforce, call("live_export"), (500, "exempt", 500)),
        ("lapsed_exemption", &enforce, call("lapsed_export"), (500, "cut", 20)),
    ];
    let mut cases: Vec<_> = calls
        .into_iter()
        .map(|(name, harness, call, (tool_saw, decision, delivered))| {
            Check::new(name, ask_for_500(harness, call).0, outcome(tool_saw, decision, delivered))
        })
        .collect();

    let page = || ask_for_500(&enforce, call("list")).1;
    let token = |page: &Option<Reply>| {
        page.as_ref().and_then(|page| page.token.clone()).unwrap_or_default()
    };
    let (first, sibling) = (page(), page());
    let (first_token, sibling_token) = (token(&first), token(&sibling));
    let spliced_token =
        [sibling_token.get(..RESULT_PREFIX_LEN), first_token.get(RESULT_PREFIX_LEN..)]
            .map(Option::unwrap_or_default)
            .concat();
    let read = |harness: &Harness, token: &str| match harness.read(SEAM, token) {
        Ok(reply) => json!({"ids": ids(&reply.page.body)}),
        Err(refusal) => json!({"refused": refusal.code()}),
    };
    let range = |from: u64| json!({"ids": (from..from + 20).collect::<Vec<_>>()});
    cases.extend([
        Check::new("cut", json!({"ids": first.map(|reply| ids(&reply.page.body))}), range(0)),
        Check::new("continuation", read(&enforce, &first_token), range(20)),
        Check::new(
            "token_under_another_policy",
            read(&other, &first_token),
            json!({"refused": "policy_changed"}),
        ),
        Check::new(
            "token_for_another_result",
            read(&enforce, &spliced_token),
            json!({"refused": "invalid_token"}),
        ),
    ]);
    Ok(Selfcheck {
        passed: cases.iter().all(|case| case.passed),
        weir: env!("CARGO_PKG_VERSION"),
        policy: (&policy).into(),
        cases,
    })
}

/// Calls a tool that returns as many items as it is asked for.
fn ask_for_500(harness: &Harness, call: Call) -> (Value, Option<Reply>) {
    let arguments = Arguments { json: Some(json!({"limit": 500}).to_string()), query: None };
    let (mut limit, mut items) = (0, String::new());
    let verdict =
        harness.call(call, arguments, ResultMeta::new(harness::continue_via(SEAM)), |arguments| {
            let seen: Value = arguments.json.and_then(|json| json.parse().ok()).unwrap_or_default();
            limit = seen["limit"].as_u64().unwrap_or(0);
            items = (0..limit).map(|id| json!({"id": id})).collect::<Value>().to_string();
            &items
        });
    let delivered = ids(verdict.reply.as_ref().map_or(&items, |reply| &reply.page.body)).len();
    (outcome(limit, verdict.decision.as_str(), delivered), verdict.reply)
}

fn outcome(tool_saw: u64, decision: &str, delivered: usize) -> Value {
    json!({"requested": 500, "tool_saw": tool_saw, "decision": decision, "delivered": delivered})
}

fn ids(page: &str) -> Vec<u64> {
    let items: Vec<Value> = serde_json::from_str(page).unwrap_or_default();
    items.iter().filter_map(|item| item["id"].as_u64()).collect()
}
