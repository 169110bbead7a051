//! `weir agents`, and `weir policy check` on the sections for delegation.

use serde_json::{Value, json};

use super::team::{asking, delegating, spending};
use crate::support::{Home, Provider, assert_contains, assert_includes};

#[tokio::test]
async fn agents_are_shown_as_a_tree_locally_and_by_url() {
    let home = delegating(json!({"subagent_max_tokens": 100, "total_delegation_budget": 500}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    weir.spend("a", 100).await;
    weir.spend("a", 1).await;
    weir.spend("b", 20).await;
    weir.child("c").header("weir-parent", "a").answered(spending(5)).post(asking(9)).send().await;

    let url = format!("--url http://{}", weir.client.address);
    for (home, flag) in [(&home, ""), (&Home::new(), &*url)] {
        let tree = home.run(&format!("agents s {flag}")).await.success();
        let rows = [
            ("main ", "used 125/500 tokens"),
            ("├─ a     budget_spent", " 100/100 tokens"),
            ("│  └─ c  running", " 5/100 tokens"),
            ("└─ b     running", " 20/100 tokens"),
        ];
        assert_eq!(tree.lines().count(), rows.len(), "{tree}");
        for (line, (start, end)) in tree.lines().zip(rows) {
            assert!(line.starts_with(start) && line.ends_with(end), "{tree}");
        }
        let team: Value =
            home.run(&format!("agents s --json {flag}")).await.success().parse().unwrap();
        assert_includes(&team["agents"][2], &json!({"id": "c", "parent": "a", "tokens": 5}));
        assert_contains(
            &home.run(&format!("agents absent {flag}")).await.failure(1),
            "no session absent",
        );
    }
}

#[tokio::test]
async fn the_example_policy_holds_a_child_to_its_budget() {
    let (home, provider) = (Home::new(), Provider::start().await);
    home.write("example.yaml", include_str!("../../../config/delegation.yaml"));
    let weir = provider.behind_config(&home, json!({"policy": {"path": "example.yaml"}})).await;

    assert_eq!(
        provider.receives(weir.child("a").post(asking(9000))).await,
        asking(4000).to_string()
    );
}

#[tokio::test]
async fn a_fault_in_a_section_is_pointed_at() {
    let faults = [
        (json!({"delegation": {"strategy": "eager"}}), "strategy"),
        (json!({"delegation": {"max_concurrent": 0}}), "max_concurrent"),
        (json!({"delegation": {"timeout": -1}}), "timeout"),
        (json!({"delegation": {"timeout": 1e300}}), "timeout"),
        (json!({"delegation": {"subagent_model": ""}}), "subagent_model"),
        (json!({"delegation": {"types": {"code": {"budget": 1}}}}), "budget"),
        (json!({"calls": {"budget": 9, "reserve_percent": 101}}), "reserve_percent"),
        (json!({"breaker": {"repeats": 0}}), "repeats"),
        (json!({"breaker": {"cooldown": "soon"}}), "cooldown"),
    ];
    for (changes, field) in faults {
        let run = Home::with_policy(changes).run("policy check policy.json").await;
        assert!(matches!(run.code, 1 | 2), "{field}: {run:?}");
        assert_contains(&run.stderr, "--> policy.json:");
        assert_contains(&run.stderr, &format!("\"{field}\": "));
    }
}
