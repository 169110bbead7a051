//! How a process moves its own waiters through a session's queue.

use weir_session::{Decided, Refusal, SlotDecision, SlotRequest};

use crate::harness::{Harness, granted, slot_request};

/// Makes a request of 60 tokens for each of `kinds`. Its id and its agent are its index.
fn requests<const N: usize>(harness: &mut Harness, kinds: [&str; N]) -> [SlotRequest; N] {
    std::array::from_fn(|id| {
        let mut request = slot_request(id as u64, &id.to_string(), Some(60));
        request.agent_ref.kind = Some(kinds[id].to_owned());
        harness.request(&request).unwrap();
        request
    })
}

/// Also checks that the look which writes nothing agrees.
fn advance(harness: &mut Harness, waiting: &[&SlotRequest]) -> Vec<Decided> {
    harness.apply(|session, rules| {
        let foreseen = session.can_advance(waiting, rules);
        let decided = session.advance(waiting, rules);
        assert_eq!(foreseen, !decided.is_empty());
        decided
    })
}

fn admitted(id: u64) -> Decided {
    Decided { id, decision: Ok(granted(None)) }
}

#[test]
fn no_waiter_passes_an_earlier_one_of_another_process() {
    let mut harness = Harness::new("delegation: {max_concurrent: 2}");
    let [_, _, theirs, ours, last] = requests(&mut harness, ["any"; 5]);
    assert_eq!(advance(&mut harness, &[&theirs]), []);
    harness.release(0, 0);
    harness.release(1, 0);
    assert_eq!(advance(&mut harness, &[&ours, &last]), []);
    assert_eq!(advance(&mut harness, &[&theirs]), [admitted(2)]);
    assert_eq!(advance(&mut harness, &[&ours, &last]), [admitted(3)]);
}

#[test]
fn a_freed_slot_skips_the_waiters_whose_type_is_full() {
    let mut harness =
        Harness::new("delegation: {max_concurrent: 2, types: {code: {max_concurrent: 1}}}");
    let [_, _, code, test] = requests(&mut harness, ["code", "test", "code", "test"]);
    harness.release(1, 0);
    assert_eq!(advance(&mut harness, &[&code, &test]), [admitted(3)]);
}

#[test]
fn waiters_for_reserved_tokens_sleep_until_those_are_spent_and_are_then_all_refused() {
    let mut harness = Harness::new("delegation: {total_delegation_budget: 60}");
    let [_, first, second] = requests(&mut harness, ["any"; 3]);
    assert_eq!(advance(&mut harness, &[&first, &second]), []);
    harness.release(0, 60);
    let refused = [1, 2].map(|id| Decided { id, decision: Err(Refusal::DelegationBudgetSpent) });
    assert_eq!(advance(&mut harness, &[&first, &second]), refused);
}

#[test]
fn renewed_waiters_outlast_those_of_a_killed_process() {
    let mut harness = Harness::new("delegation: {max_concurrent: 1}");
    let [_, _, ours, last] = requests(&mut harness, ["any"; 4]);
    harness.advance(6);
    assert_eq!(harness.apply(|session, rules| session.renew_waiting(&[&ours, &last], rules)), []);
    harness.advance(6);
    assert_eq!(advance(&mut harness, &[&ours, &last]), [admitted(2)]);
    assert_eq!(harness.request(&last), Ok(SlotDecision::Wait));
    assert!(!harness.child("1").queued);
}
