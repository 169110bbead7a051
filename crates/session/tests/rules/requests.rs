//! What a sub-agent's request is granted.

use weir_session::{AgentState, Refusal, SlotDecision, SlotRequest};
use weir_wire::provider::OutputLimit;

use crate::harness::{Harness, granted, slot_request};

#[test]
fn the_limit_is_lowered_to_what_is_left() {
    for (left, asked, least, answers, limit) in [
        (4000, Some(4000), 1, 1, Ok(None)),
        (4000, Some(4001), 1, 1, Ok(Some(4000))),
        (4000, Some(4000), 1, 3, Ok(Some(1333))),
        (4000, None, 1, 1, Ok(Some(4000))),
        (127_999, None, 1, 1, Ok(Some(16_384))),
        (128_000, None, 1, 1, Ok(None)),
        (16, Some(99), 16, 1, Ok(Some(16))),
        (15, Some(99), 16, 1, Err(Refusal::AgentBudgetSpent)),
        (100_000, None, 20_000, 1, Ok(Some(36_384))),
        (25_000, None, 20_000, 1, Ok(Some(25_000))),
    ] {
        let mut harness = Harness::new(&format!("delegation: {{subagent_max_tokens: {left}}}"));
        let request = SlotRequest {
            output: OutputLimit { asked, least, answers },
            ..slot_request(1, "a", None)
        };
        assert_eq!(harness.request(&request), limit.map(granted), "{left} left for {request:?}");
    }
}

#[test]
fn a_request_waits_for_tokens_that_are_only_reserved() {
    let mut harness = Harness::new("delegation: {total_delegation_budget: 100}");
    assert_eq!(harness.request(&slot_request(1, "a", Some(100))), Ok(granted(None)));
    assert_eq!(harness.request(&slot_request(2, "b", Some(100))), Ok(SlotDecision::Wait));
    harness.release(1, 30);
    assert_eq!(harness.request(&slot_request(2, "b", Some(100))), Ok(granted(Some(70))));
    harness.advance(11);
    assert_eq!(
        harness.request(&slot_request(3, "c", Some(100))),
        Err(Refusal::DelegationBudgetSpent)
    );
    assert_eq!(
        (harness.child("b").tokens, harness.child("c").state),
        (70, AgentState::BudgetSpent)
    );
}

#[test]
fn a_type_that_is_full_holds_up_no_other() {
    let mut harness = Harness::new("delegation: {types: {code: {max_concurrent: 1}}}");
    let answers = [(1, "code"), (2, "code"), (3, "test")].map(|(id, kind)| {
        let mut request = slot_request(id, &id.to_string(), None);
        request.agent_ref.kind = Some(kind.to_owned());
        harness.request(&request).unwrap()
    });
    assert_eq!(answers, [granted(None), SlotDecision::Wait, granted(None)]);
}

#[test]
fn no_request_passes_while_delegation_is_disabled() {
    let mut harness = Harness::new("delegation: {enabled: false}");
    assert_eq!(harness.request(&slot_request(1, "a", None)), Err(Refusal::DelegationDisabled));
}
