//! An orchestrator's tools on `/_weir/mcp`.

use serde_json::{Value, json};

use super::team::{delegating, report, task, verdict};
use crate::support::pages::token;
use crate::support::rpc::{call, json_page, page, request, with};
use crate::support::samples::prose;
use crate::support::{Provider, Weir, assert_contains};

async fn tool(weir: &Weir, name: &str, arguments: Value) -> Value {
    let message = call(1, name, with(arguments, "session", "s"));
    weir.call("/_weir/mcp").post(message).send().await.json()["result"].clone()
}

#[track_caller]
fn code(result: &Value) -> &str {
    assert_eq!(result["isError"], true, "{result}");
    page(result).split(':').next().unwrap()
}

#[tokio::test]
async fn the_tools_do_what_the_routes_do() {
    let weir = Provider::start().await.behind(&delegating(json!({"subagent_max_tokens": 5}))).await;
    let on = async |name, id: &str, arguments| tool(&weir, name, with(arguments, "task", id)).await;
    let listed =
        weir.call("/_weir/mcp").post(request(1, "tools/list", json!({}))).send().await.json();
    let names: Vec<_> =
        listed["result"]["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["read_more", "plan", "tasks", "start", "report", "verify", "postmortem"]);

    assert_eq!(code(&tool(&weir, "plan", json!({"tasks": 3})).await), "malformed");
    assert_eq!(
        code(&tool(&weir, "plan", json!({"tasks": [task("a", 9, &[])]})).await),
        "not_admissible"
    );
    let plan =
        tool(&weir, "plan", json!({"tasks": [task("a", 1, &[]), task("b", 2, &["a"])]})).await;
    let key = json_page(&plan)["parent_key"].as_str().unwrap().to_owned();
    assert_eq!(code(&on("start", "x", json!({})).await), "unknown_task");
    assert_eq!(code(&on("start", "b", json!({})).await), "not_ready");
    assert_eq!(json_page(&on("start", "a", json!({})).await)["state"], "running");
    assert_eq!(json_page(&on("report", "a", report()).await)["report"], report());
    assert_eq!(code(&on("verify", "a", verdict("guess", true)).await), "not_parent");
    assert_eq!(json_page(&on("verify", "a", verdict(&key, true)).await)["state"], "verified");

    weir.spend("b", 5).await;
    assert_eq!(weir.spend("b", 1).await.refusal(), "agent_budget_spent");
    assert_eq!(code(&on("start", "b", json!({})).await), "embargo");
    let postmortem = json!({"parent_key": key, "cause": "oversized_scope", "change": "Less", "tasks": [task("c", 1, &[])]});
    assert_eq!(json_page(&on("postmortem", "b", postmortem).await)["tasks"][0]["id"], "c");
    let tasks = json_page(&tool(&weir, "tasks", json!({})).await);
    assert_eq!(tasks, weir.get("/_weir/sessions/s/tasks").await.json());
}

#[tokio::test]
async fn large_answers_stay_within_the_cap_and_keep_what_the_parent_needs() {
    let weir = Provider::start().await.behind(&delegating(json!({"enabled": true}))).await;
    let tasks: Vec<_> = (0..80).map(|n| task(&format!("t{n}"), 1, &[])).collect();
    let unfounded: Vec<_> =
        tasks.iter().map(|task| with(task.clone(), "precedent", "none")).collect();
    assert_eq!(code(&tool(&weir, "plan", json!({"tasks": unfounded})).await), "not_admissible");
    let plan = json_page(&tool(&weir, "plan", json!({"tasks": tasks})).await);
    assert_eq!(plan["parent_key"].as_str().map(str::len), Some(32), "{plan}");

    tool(&weir, "start", json!({"task": "t0"})).await;
    let long = with(with(report(), "details", prose(200) + "needle"), "task", "t0");
    assert_eq!(json_page(&tool(&weir, "report", long).await)["state"], "reported");
    let kept = weir.get("/_weir/sessions/s/tasks/t0").await;
    let read = call(2, "read_more", json!({"token": token(kept.text()), "search": "needle"}));
    let found = weir.call("/_weir/mcp").post(read).send().await.json();
    assert_ne!(found["result"]["isError"], true, "{found}");
    assert_contains(page(&found["result"]), "needle");
}
