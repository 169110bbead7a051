//! The breaker, and the budget of calls.

use weir_session::ToolCall;

use crate::harness::{Harness, code, slot_request, task};

fn call(harness: &mut Harness, agent: &str, tool: &str, result: &str) -> &'static str {
    let call = ToolCall { agent, tool, fingerprint: tool };
    code(harness.apply(|session, rules| {
        session.call(call, rules)?;
        session.call_result(call, result, result == "error", rules.now);
        Ok(())
    }))
}

fn runs_until_refused(harness: &mut Harness, tool: &str, result: &str) -> usize {
    (0..20).take_while(|_| call(harness, "main", tool, result) == "ok").count()
}

#[test]
fn the_breaker_opens_at_its_threshold_until_the_cooldown_passes() {
    for (result, runs) in [("same", 3), ("error", 2)] {
        let mut harness = Harness::new("breaker: {failures: 2, repeats: 3, cooldown: 60}");
        assert_eq!(runs_until_refused(&mut harness, "test", result), runs);
        harness.restart();
        harness.advance(59);
        assert_eq!(call(&mut harness, "main", "test", result), "breaker_open");
        assert_eq!(call(&mut harness, "another", "test", result), "ok");
        harness.advance(1);
        assert_eq!(runs_until_refused(&mut harness, "test", result), 1);
    }
}

#[test]
fn another_call_or_another_result_starts_the_count_again() {
    let mut harness = Harness::new("breaker: {except: [poll]}");
    assert_eq!(runs_until_refused(&mut harness, "test", "error"), 2);
    assert_eq!(call(&mut harness, "main", "edit", "done"), "ok");
    assert_eq!(runs_until_refused(&mut harness, "test", "error"), 2);
    assert_eq!(runs_until_refused(&mut harness, "poll", "same"), 20);
    assert_eq!(["old", "old"].map(|result| call(&mut harness, "main", "test", result)), ["ok"; 2]);
    assert_eq!(runs_until_refused(&mut harness, "test", "new"), 3);
}

#[test]
fn the_reserve_is_for_verification_alone() {
    let mut harness = Harness::new(
        "delegation: {}\ncalls: {budget: 10, reserve_percent: 20, verify_tools: [test]}",
    );
    harness.plan(vec![task("early", 1, &[]), task("late", 1, &[])]).unwrap();
    harness.start("early").unwrap();
    assert_eq!(runs_until_refused(&mut harness, "edit", "done"), 8);
    assert_eq!(call(&mut harness, "main", "edit", "done"), "reserve");
    assert_eq!(code(harness.start("late")), "reserve");
    assert_eq!(code(harness.request(&slot_request(1, "unplanned", None))), "reserve");
    assert_eq!(code(harness.request(&slot_request(2, "early", None))), "ok");
    assert_eq!(runs_until_refused(&mut harness, "test", "done"), 2);
    assert_eq!(call(&mut harness, "main", "test", "done"), "call_budget_spent");
}

#[test]
fn observe_records_each_call_that_it_would_refuse() {
    let mut harness = Harness::new("breaker: {}");
    harness.enforce = false;
    assert_eq!(runs_until_refused(&mut harness, "test", "same"), 20);
    assert_eq!(harness.session.take_events().len(), 17);
}
