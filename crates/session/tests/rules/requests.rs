//! What a sub-agent's request is granted.

use weir_session::{Refusal, SlotDecision, SlotRequest, State};
use weir_wire::provider::OutputLimit;

use crate::world::{World, ask, go};

#[test]
fn the_limit_is_lowered_to_what_is_left() {
    for (left, asked, least, answers, granted) in [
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
        let mut world = World::new(&format!("delegation: {{subagent_max_tokens: {left}}}"));
        let ask =
            SlotRequest { output: OutputLimit { asked, least, answers }, ..ask(1, "a", None) };
        assert_eq!(world.request(&ask), granted.map(go), "{left} left for {ask:?}");
    }
}

#[test]
fn a_request_waits_for_tokens_that_are_only_reserved() {
    let mut world = World::new("delegation: {total_delegation_budget: 100}");
    assert_eq!(world.request(&ask(1, "a", Some(100))), Ok(go(None)));
    assert_eq!(world.request(&ask(2, "b", Some(100))), Ok(SlotDecision::Wait));
    world.release(1, 30);
    assert_eq!(world.request(&ask(2, "b", Some(100))), Ok(go(Some(70))));
    world.pass(11);
    assert_eq!(world.request(&ask(3, "c", Some(100))), Err(Refusal::DelegationBudgetSpent));
    assert_eq!((world.child("b").tokens, world.child("c").state), (70, State::BudgetSpent));
}

#[test]
fn a_type_that_is_full_holds_up_no_other() {
    let mut world = World::new("delegation: {types: {code: {max_concurrent: 1}}}");
    let answers = [(1, "code"), (2, "code"), (3, "test")].map(|(id, kind)| {
        let mut ask = ask(id, &id.to_string(), None);
        ask.speaker.kind = Some(kind.to_owned());
        world.request(&ask).unwrap()
    });
    assert_eq!(answers, [go(None), SlotDecision::Wait, go(None)]);
}

#[test]
fn no_request_passes_while_delegation_is_disabled() {
    let mut world = World::new("delegation: {enabled: false}");
    assert_eq!(world.request(&ask(1, "a", None)), Err(Refusal::DelegationDisabled));
}
