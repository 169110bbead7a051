//! Which plans are admitted.

use weir_session::{Phase, Refusal, Sizing, Task};

use crate::harness::{Harness, code, task};

type Change = fn(&mut Sizing);

fn sized(id: &str, change: Change) -> Task {
    let mut task = task(id, 8, &[]);
    change(&mut task.sizing);
    task
}

fn refusal(fault: &str) -> Result<(), Refusal> {
    Err(Refusal::NotAdmissible(vec![fault.to_owned()]))
}

#[test]
fn what_is_too_much_for_one_child_is_admitted_in_a_graph() {
    let cases: [(Change, &str); 6] = [
        (|it| it.domains = 2, "domains is 2, and one child's ceiling is 1"),
        (|it| it.artifacts = 5, "artifacts is 5, and one child's ceiling is 4"),
        (|it| it.bytes += 1, "bytes is 102401, and one child's ceiling is 102400"),
        (|it| it.calls = 9, "calls is 9, and one child's ceiling is 8"),
        (|it| it.tree_search = true, "tree_search is not for one child"),
        (
            |it| it.phases.extend([Phase::Derivation, Phase::Review]),
            "phases has all three, which is too much for one child",
        ),
    ];
    for (change, fault) in cases {
        let mut harness = Harness::new("delegation: {}");
        assert_eq!(harness.plan(vec![sized("a", change)]), refusal(fault));
        assert_eq!(harness.plan(vec![sized("a", change), task("b", 1, &["a"])]), Ok(()));
    }
    let at_every_ceiling = sized("a", |it| it.phases.extend([Phase::Review]));
    assert_eq!(Harness::new("delegation: {}").plan(vec![at_every_ceiling]), Ok(()));
}

#[test]
fn a_precedent_carries_over_until_it_is_outgrown() {
    let follow = |change| {
        let mut harness = Harness::new("delegation: {}");
        harness.plan(vec![task("old", 12, &[]), task("other", 1, &[])]).unwrap();
        harness.finish("old");
        harness.plan(vec![Task { precedent: Some("old".to_owned()), ..sized("new", change) }])
    };
    assert_eq!(follow(|it| (it.artifacts, it.bytes, it.calls) = (8, 204_800, 12)), Ok(()));
    let cases: [(Change, &str); 6] = [
        (|it| it.artifacts = 9, "artifacts more than double"),
        (|it| it.bytes = 204_801, "bytes more than double"),
        (|it| it.domains = 2, "it adds to domains"),
        (|it| it.phases = [Phase::Review].into(), "it adds to phases"),
        (|it| it.calls = 13, "calls cross the ceiling"),
        (|it| it.tree_search = true, "it adds tree_search"),
    ];
    for (change, way) in cases {
        let Err(Refusal::NotAdmissible(faults)) = follow(change) else { panic!("admitted: {way}") };
        assert_eq!(faults[0], format!("the precedent of new does not carry over: {way}"));
    }
}

#[test]
fn a_report_is_no_precedent() {
    let mut harness = Harness::new("delegation: {}");
    harness.plan(vec![task("old", 1, &[])]).unwrap();
    harness.start("old").and_then(|()| harness.report("old")).unwrap();
    assert_eq!(
        harness.plan(vec![Task { precedent: Some("old".to_owned()), ..task("new", 1, &[]) }]),
        refusal("the precedent of new does not carry over: it is not a verified task")
    );
}

#[test]
fn a_cycle_is_refused_even_in_observe() {
    let mut harness = Harness::new("delegation: {}");
    harness.enforce = false;
    for tasks in [vec![task("a", 1, &["a"])], vec![task("a", 1, &["b"]), task("b", 1, &["a"])]] {
        assert_eq!(harness.plan(tasks), refusal("depends_on forms a cycle"));
    }
    assert_eq!(harness.plan(vec![task("large", 99, &[])]), Ok(()));
}

#[test]
fn the_strategy_shapes_the_graph() {
    let graph = || vec![task("a", 1, &[]), task("b", 1, &[]), task("c", 1, &["a"])];
    assert_eq!(
        Harness::new("delegation: {strategy: parallel}").plan(graph()),
        refusal("the parallel strategy allows no depends_on")
    );
    assert_eq!(code(Harness::new("delegation: {enabled: false}").plan(graph())), "not_admissible");
    for (strategy, second) in [("sequential", "at_capacity"), ("hybrid", "ok")] {
        let mut harness = Harness::new(&format!("delegation: {{strategy: {strategy}}}"));
        harness.plan(graph()).unwrap();
        assert_eq!(["a", "b", "c"].map(|id| code(harness.start(id))), ["ok", second, "not_ready"]);
    }
}

#[test]
fn a_malformed_plan_names_its_field() {
    for (second, field) in [
        (task("a", 1, &[]), "id"),
        (task("main", 1, &[]), "id"),
        (task("..", 1, &[]), "id"),
        (task("b/c", 1, &[]), "id"),
        (Task { goal: " ".to_owned(), ..task("b", 1, &[]) }, "goal"),
        (Task { context: Some("x".repeat(16_385)), ..task("b", 1, &[]) }, "context"),
        (task("b", 1, &["nobody"]), "depends_on"),
    ] {
        let answer = Harness::new("delegation: {}").plan(vec![task("a", 1, &[]), second]);
        let Err(Refusal::Malformed(fault)) = answer else { panic!("{field}: {answer:?}") };
        assert!(fault.starts_with(&format!("tasks[1].{field}: ")), "{fault}");
    }
}
