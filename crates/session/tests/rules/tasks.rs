//! A task's states, up to its verification or its postmortem.

use weir_session::{AgentState, TokenUse};

use crate::harness::{Harness, code, slot_request, task};

fn started() -> Harness {
    let mut harness = Harness::new("delegation: {timeout: 5}");
    harness.plan(vec![task("a", 8, &[]), task("after", 1, &["a"])]).unwrap();
    harness.request(&slot_request(1, "a", None)).unwrap();
    harness
}

#[test]
fn silence_is_not_success() {
    let mut harness = started();
    let used = TokenUse { is_final_turn: true, ..TokenUse::default() };
    harness.apply(|session, rules| session.release(1, used, rules));
    harness.advance(4);
    assert_eq!(harness.child("a").state, AgentState::Completed);
    assert_eq!(code(harness.verify("a", true)), "not_ready");
    harness.advance(1);
    assert_eq!(code(harness.report("a")), "timed_out");
}

#[test]
fn a_report_is_kept_but_buys_no_more_time() {
    let mut harness = started();
    harness.report("a").unwrap();
    harness.advance(4);
    assert_eq!(code(harness.request(&slot_request(2, "a", None))), "ok");
    harness.advance(1);
    assert_eq!(code(harness.request(&slot_request(3, "a", None))), "timed_out");
    harness.verify("a", true).unwrap();
    assert_eq!(code(harness.request(&slot_request(4, "a", None))), "timed_out");
    assert_eq!(harness.child("a").state, AgentState::Verified);
}

#[test]
fn a_rejected_task_starts_again_with_a_new_clock_and_its_old_tokens() {
    let mut harness = started();
    harness.release(1, 30);
    harness.report("a").and_then(|()| harness.verify("a", false)).unwrap();
    harness.advance(9);
    assert_eq!(code(harness.request(&slot_request(2, "a", None))), "ok");
    harness.advance(4);
    assert_eq!((harness.child("a").state, harness.child("a").tokens), (AgentState::Running, 30));
}

#[test]
fn a_postmortem_waits_for_the_child_and_must_change_the_work() {
    let mut harness = started();
    let halves = || vec![task("left", 4, &[]), task("right", 4, &[])];
    assert_eq!(code(harness.postmortem("a", halves())), "not_ready");
    harness.advance(5);
    assert_eq!(code(harness.postmortem("a", halves())), "embargo");
    harness.release(1, 0);
    for same in [task("again", 8, &[]), task("again", 8, &["a"]), task("again", 8, &["after"])] {
        assert_eq!(code(harness.postmortem("a", vec![same])), "not_admissible");
    }
    harness.postmortem("a", halves()).unwrap();
    assert_eq!(code(harness.postmortem("a", vec![task("third", 2, &[])])), "not_ready");
    harness.finish("left");
    assert_eq!(code(harness.start("after")), "not_ready");
    harness.finish("right");
    assert_eq!(code(harness.start("after")), "ok");
}
