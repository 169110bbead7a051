//! The breaker, and the budget of calls.

use weir_session::ToolCall;

use crate::world::{World, ask, code, task};

fn call(world: &mut World, agent: &str, tool: &str, result: &str) -> &'static str {
    let call = ToolCall { agent, tool, fingerprint: tool };
    code(world.act(|session, rules| {
        session.call(call, rules)?;
        session.call_result(call, result, result == "error", rules.now);
        Ok(())
    }))
}

fn runs_until_refused(world: &mut World, tool: &str, result: &str) -> usize {
    (0..20).take_while(|_| call(world, "main", tool, result) == "ok").count()
}

#[test]
fn the_breaker_opens_at_its_threshold_until_the_cooldown_passes() {
    for (result, runs) in [("same", 3), ("error", 2)] {
        let mut world = World::new("breaker: {failures: 2, repeats: 3, cooldown: 60}");
        assert_eq!(runs_until_refused(&mut world, "test", result), runs);
        world.restart();
        world.pass(59);
        assert_eq!(call(&mut world, "main", "test", result), "breaker_open");
        assert_eq!(call(&mut world, "another", "test", result), "ok");
        world.pass(1);
        assert_eq!(runs_until_refused(&mut world, "test", result), 1);
    }
}

#[test]
fn another_call_or_another_result_starts_the_count_again() {
    let mut world = World::new("breaker: {except: [poll]}");
    assert_eq!(runs_until_refused(&mut world, "test", "error"), 2);
    assert_eq!(call(&mut world, "main", "edit", "done"), "ok");
    assert_eq!(runs_until_refused(&mut world, "test", "error"), 2);
    assert_eq!(runs_until_refused(&mut world, "poll", "same"), 20);
    assert_eq!(["old", "old"].map(|result| call(&mut world, "main", "test", result)), ["ok"; 2]);
    assert_eq!(runs_until_refused(&mut world, "test", "new"), 3);
}

#[test]
fn the_reserve_is_for_verification_alone() {
    let mut world = World::new(
        "delegation: {}\ncalls: {budget: 10, reserve_percent: 20, verify_tools: [test]}",
    );
    world.plan(vec![task("early", 1, &[]), task("late", 1, &[])]).unwrap();
    world.start("early").unwrap();
    assert_eq!(runs_until_refused(&mut world, "edit", "done"), 8);
    assert_eq!(call(&mut world, "main", "edit", "done"), "reserve");
    assert_eq!(code(world.start("late")), "reserve");
    assert_eq!(code(world.request(&ask(1, "unplanned", None))), "reserve");
    assert_eq!(code(world.request(&ask(2, "early", None))), "ok");
    assert_eq!(runs_until_refused(&mut world, "test", "done"), 2);
    assert_eq!(call(&mut world, "main", "test", "done"), "call_budget_spent");
}

#[test]
fn observe_records_each_call_that_it_would_refuse() {
    let mut world = World::new("breaker: {}");
    world.enforce = false;
    assert_eq!(runs_until_refused(&mut world, "test", "same"), 20);
    assert_eq!(world.session.take_happenings().len(), 17);
}
