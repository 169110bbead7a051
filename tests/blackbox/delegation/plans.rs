//! An orchestrator's routes.

use serde_json::{Value, json};

use super::team::{delegating, report, task, verdict, watched};
use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{CAP, Provider, Weir, assert_contains, assert_includes};

async fn serving(section: Value) -> Weir {
    Provider::start().await.behind(&delegating(section)).await
}

#[tokio::test]
async fn a_refused_plan_names_its_fault_and_changes_nothing() {
    let weir = serving(json!({"strategy": "parallel"})).await;
    weir.plan(&[task("old", 1, &[])]).await;
    let before = weir.get("/_weir/sessions/s/tasks").await.json();
    let with = |pointer: &str, value: Value| {
        let mut plan = json!({"tasks": [task("a", 1, &[]), task("b", 1, &[])]});
        *plan.pointer_mut(pointer).unwrap() = value;
        plan
    };
    let refused = [
        (json!([]), "malformed", "object"),
        (json!({}), "malformed", "tasks"),
        (with("/tasks/1/sizing/bytes", json!(-1)), "malformed", "tasks[1].sizing.bytes"),
        (with("/tasks/1/sizing/phases/0", json!("x")), "malformed", "tasks[1].sizing.phases"),
        (with("/tasks/1/goal", json!(" ")), "malformed", "tasks[1].goal"),
        (with("/tasks/1/id", json!("old")), "malformed", "tasks[1].id"),
        (with("/tasks/1/depends_on", json!(["x"])), "malformed", "tasks[1].depends_on"),
        (with("/tasks/1/depends_on", json!(["b"])), "not_admissible", "cycle"),
        (with("/tasks/1/depends_on", json!(["a"])), "not_admissible", "parallel"),
        (json!({"tasks": [task("a", 9, &[])]}), "not_admissible", "calls is 9"),
    ];
    for (plan, code, named) in refused {
        let reply = weir.order("plan", plan).await;
        assert_eq!(reply.problem(422), code);
        assert_contains(reply.text(), named);
    }
    assert_eq!(weir.get("/_weir/sessions/s/tasks").await.json(), before);
    assert_eq!(weir.get("/_weir/sessions/s/plan").await.header("allow"), "POST");
    assert_eq!(weir.order("tasks", json!({})).await.header("allow"), "GET");
    assert_eq!(weir.get("/_weir/sessions/s/tasks/a").await.problem(404), "unknown_task");
    assert_eq!(weir.start_task("a").await.problem(404), "unknown_task");
}

#[tokio::test]
async fn a_dependent_task_waits_until_the_parent_verifies() {
    let (home, provider) = (delegating(json!({"strategy": "sequential"})), Provider::start().await);
    let weir = provider.behind(&home).await;
    let key = weir.plan(&[task("a", 1, &[]), task("b", 2, &["a"]), task("c", 3, &[])]).await;

    assert_eq!(weir.order("tasks/a/report", report()).await.problem(409), "not_ready");
    assert_eq!(weir.start_task("a").await.state(), "running");
    assert_eq!(weir.start_task("c").await.problem(409), "at_capacity");
    assert_eq!(weir.order("tasks/a/verify", verdict(&key, true)).await.problem(409), "not_ready");
    let bare = weir.order("tasks/a/report", json!({"result": "Done", "evidence": []})).await;
    assert_eq!(bare.problem(422), "malformed");
    assert_contains(bare.text(), "evidence");
    assert_eq!(weir.order("tasks/a/report", report()).await.state(), "reported");
    assert_eq!(weir.start_task("b").await.problem(409), "not_ready");
    assert_eq!(weir.spend("b", 1).await.refusal(), "not_ready");
    weir.stop().await;
    assert!(!home.stores(&key));

    let weir = provider.behind(&home).await;
    assert_eq!(
        weir.order("tasks/a/verify", verdict("guess", true)).await.problem(403),
        "not_parent"
    );
    let itself = weir.call("/_weir/sessions/s/tasks/a/verify").header("weir-agent", "a");
    assert_eq!(itself.post(verdict(&key, true)).send().await.problem(403), "not_parent");
    let shown = weir.get("/_weir/sessions/s/tasks/a").await.json();
    assert_includes(&shown, &json!({"state": "reported", "report": report()}));

    for (passed, state) in [(false, "rejected"), (true, "verified")] {
        assert_eq!(weir.order("tasks/a/verify", verdict(&key, passed)).await.state(), state);
        if !passed {
            assert_eq!(weir.start_task("a").await.state(), "running");
            assert_eq!(weir.order("tasks/a/report", report()).await.state(), "reported");
        }
    }
    assert_eq!(weir.start_task("b").await.state(), "running");
}

#[tokio::test]
async fn a_large_report_is_cut_and_can_be_read_on() {
    let weir = serving(json!({"enabled": true})).await;
    weir.plan(&[task("a", 1, &[])]).await;
    weir.start_task("a").await;

    let long = json!({"result": "Found", "evidence": ["a:1"], "details": prose(200) + "needle"});
    let kept = weir.order("tasks/a/report", long).await.json()["report"].to_string();
    assert!(kept.len() <= CAP && kept.contains("Found"), "{kept}");
    let rest = weir.get(&format!("/_weir/continue/{}", token(&kept))).await;
    assert!(weir.pages_from(rest).await.iter().any(|page| page.text().contains("needle")));
}

#[tokio::test]
async fn an_embargo_holds_until_a_postmortem_changes_the_scope() {
    let home = delegating(json!({"types": {"test": {"timeout": 0.05}}}));
    let mut weir = watched(&home, &Provider::start().await.upstream.url).await;
    let mut slow = task("slow", 1, &[]);
    slow["type"] = "test".into();
    let key = weir.plan(&[slow, task("twin", 1, &[]), task("after", 2, &["slow"])]).await;
    weir.start_task("slow").await;
    assert_eq!(weir.sees("slow", "completed").await["outcome"], "timed_out");

    assert_eq!(weir.order("tasks/slow/report", report()).await.problem(409), "timed_out");
    weir.plan(&[task("again", 1, &[])]).await;
    for held in ["slow", "again"] {
        assert_eq!(weir.start_task(held).await.problem(409), "embargo");
    }
    assert_eq!(weir.spend("again", 1).await.refusal(), "embargo");
    assert_eq!(weir.start_task("twin").await.state(), "running");

    let file = async |key: &str, cause: &str, calls| {
        let body = json!({"parent_key": key, "cause": cause, "change": "Less", "tasks": [task("new", calls, &[])]});
        weir.order("tasks/slow/postmortem", body).await
    };
    assert_eq!(file("guess", "test_duration", 3).await.problem(403), "not_parent");
    assert_eq!(file(&key, "luck", 3).await.problem(422), "malformed");
    assert_eq!(file(&key, "test_duration", 1).await.problem(422), "not_admissible");
    assert_eq!(file(&key, "test_duration", 3).await.json()["tasks"][0]["id"], "new");
    assert_eq!(weir.start_task("new").await.state(), "running");
    assert_eq!(weir.agent("after").await["task"]["depends_on"], json!(["new"]));
    assert_eq!(weir.sees("slow", "postmortem").await["cause"], "test_duration");
}
