//! `weir selfcheck`.

use serde_json::{Value, json};

use crate::support::{Home, Run, assert_includes};

#[tokio::test]
async fn it_shows_each_promise_kept() {
    let report: Value = Home::new().run("selfcheck").await.success().parse().unwrap();
    assert_eq!(report["passed"], true);
    let cases = report["cases"].as_array().unwrap();
    let observed: Value =
        cases.iter().map(|it| (it["name"].as_str().unwrap(), it["observed"].clone())).collect();
    assert_includes(
        &observed,
        &json!({
            "lowered_in_enforce": {"requested": 500, "tool_saw": 10, "decision": "clamp"},
            "unchanged_in_observe": {"tool_saw": 500, "delivered": 500},
            "exhaustive_intent_is_not_lowered": {"tool_saw": 500},
            "unknown_tool_is_not_lowered": {"tool_saw": 500},
            "live_exemption": {"decision": "exempt", "delivered": 500},
            "lapsed_exemption": {"decision": "cut", "delivered": 20},
            "cut": {"ids": (0..20).collect::<Vec<_>>()},
            "continuation": {"ids": (20..40).collect::<Vec<_>>()},
            "token_under_another_policy": {"refused": "policy_changed"},
            "token_for_another_result": {"refused": "invalid_token"},
        }),
    );
}

#[tokio::test]
async fn it_is_the_same_whatever_is_set_and_leaves_nothing() {
    let home = Home::new();
    let first = home.run("selfcheck").await.success();
    let mut command = home.command("selfcheck");
    command.env("WEIR_MODE", "off").env("WEIR_POLICY", "policy.json").env("TMPDIR", home.path(""));
    assert_eq!(Run::of(&mut command, "").await.success(), first);
    assert_eq!(home.list(""), ["policy.json"]);

    let pretty = home.run("selfcheck --pretty").await.success();
    assert!(first.lines().count() == 1 && pretty.lines().count() > 1);
    assert_eq!(pretty.parse::<Value>().unwrap(), first.parse::<Value>().unwrap());
}

#[tokio::test]
async fn it_fails_when_it_cannot_run() {
    let home = Home::new();
    let run = Run::of(home.command("selfcheck").env("TMPDIR", home.path("absent")), "").await;
    assert!(run.failure(1).contains("temporary"));
}
