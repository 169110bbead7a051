//! A task's way to its verification or its postmortem.

use weir_session::{State, TokenUse};

use crate::world::{World, ask, code, task};

fn started() -> World {
    let mut world = World::new("delegation: {timeout: 5}");
    world.plan(vec![task("a", 8, &[]), task("after", 1, &["a"])]).unwrap();
    world.request(&ask(1, "a", None)).unwrap();
    world
}

#[test]
fn silence_is_not_success() {
    let mut world = started();
    let used = TokenUse { is_last_word: true, ..TokenUse::default() };
    world.act(|session, rules| session.release(1, used, rules));
    world.pass(4);
    assert_eq!(world.child("a").state, State::Completed);
    assert_eq!(code(world.verify("a", true)), "not_ready");
    world.pass(1);
    assert_eq!(code(world.report("a")), "timed_out");
}

#[test]
fn a_report_is_kept_but_buys_no_more_time() {
    let mut world = started();
    world.report("a").unwrap();
    world.pass(4);
    assert_eq!(code(world.request(&ask(2, "a", None))), "ok");
    world.pass(1);
    assert_eq!(code(world.request(&ask(3, "a", None))), "timed_out");
    world.verify("a", true).unwrap();
    assert_eq!(code(world.request(&ask(4, "a", None))), "timed_out");
    assert_eq!(world.child("a").state, State::Verified);
}

#[test]
fn a_rejected_task_starts_again_with_a_new_clock_and_its_old_tokens() {
    let mut world = started();
    world.release(1, 30);
    world.report("a").and_then(|()| world.verify("a", false)).unwrap();
    world.pass(9);
    assert_eq!(code(world.request(&ask(2, "a", None))), "ok");
    world.pass(4);
    assert_eq!((world.child("a").state, world.child("a").tokens), (State::Running, 30));
}

#[test]
fn a_postmortem_waits_for_the_child_and_must_change_the_work() {
    let mut world = started();
    let halves = || vec![task("left", 4, &[]), task("right", 4, &[])];
    assert_eq!(code(world.postmortem("a", halves())), "not_ready");
    world.pass(5);
    assert_eq!(code(world.postmortem("a", halves())), "embargo");
    world.release(1, 0);
    for same in [task("again", 8, &[]), task("again", 8, &["a"]), task("again", 8, &["after"])] {
        assert_eq!(code(world.postmortem("a", vec![same])), "not_admissible");
    }
    world.postmortem("a", halves()).unwrap();
    assert_eq!(code(world.postmortem("a", vec![task("third", 2, &[])])), "not_ready");
    world.finish("left");
    assert_eq!(code(world.start("after")), "not_ready");
    world.finish("right");
    assert_eq!(code(world.start("after")), "ok");
}
