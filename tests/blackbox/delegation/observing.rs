//! In `observe`, each rule records what it would do.

use serde_json::{Value, json};

use super::team::{asking, spending, task, watched};
use crate::support::{Home, Provider, Script, Upstream, assert_includes};

fn observing(mut sections: Value) -> Home {
    sections["mode"] = "observe".into();
    Home::with_policy(sections)
}

/// The codes of the refusals that were recorded, none of which may have been applied.
fn refusals(home: &Home) -> Vec<Value> {
    let receipts = home.receipts("agent");
    assert!(receipts.iter().all(|receipt| receipt["applied"] == false), "{receipts:?}");
    receipts.iter().filter_map(|receipt| receipt.get("code").cloned()).collect()
}

#[tokio::test]
async fn requests_pass_untouched() {
    let cases = [
        (json!({"enabled": false}), "delegation_disabled", 2),
        (json!({"subagent_max_tokens": 10, "subagent_model": "cheap"}), "agent_budget_spent", 1),
        (json!({"total_delegation_budget": 10}), "delegation_budget_spent", 1),
    ];
    for (section, code, times) in cases {
        let (home, provider) = (observing(json!({"delegation": section})), Provider::start().await);
        let weir = provider.behind(&home).await;
        for _ in 0..2 {
            let call = weir.child("a").answered(spending(50)).post(asking(50));
            assert_eq!(provider.receives(call).await, asking(50).to_string());
        }
        let labels = [("action", "refused"), ("mode", "observe")];
        assert_eq!(weir.metric("weir_agent_events_total", &labels).await, times as u64);
        weir.stop().await;
        assert_eq!(refusals(&home), vec![code; times]);
    }
}

#[tokio::test]
async fn nothing_waits_and_nothing_times_out() {
    let home = observing(json!({"delegation": {"max_concurrent": 1, "timeout": 0.05}}));
    let provider = Script::listen().await;
    let mut weir = watched(&home, &provider.url).await;
    let _first = tokio::spawn(weir.child("a").post(asking(9)).send());
    let _held = provider.receive().await;
    assert_eq!(weir.sees("a", "completed").await["outcome"], "timed_out");

    for (agent, action) in [("b", "queued"), ("a", "refused")] {
        let (_, reply) = provider.exchange(weir.child(agent).post(asking(9)), spending(1)).await;
        assert_eq!(reply.status, 200);
        assert_includes(&weir.sees(agent, action).await, &json!({"applied": false}));
    }
}

#[tokio::test]
async fn plans_and_calls_go_ahead() {
    let home = observing(json!({
        "delegation": {"strategy": "sequential"}, "breaker": {"repeats": 2}, "calls": {"budget": 4, "reserve_percent": 25},
    }));
    let weir = home.proxy(&Upstream::answering("same").await.url).await;
    weir.plan(&[task("a", 9, &[])]).await;
    weir.plan(&[task("b", 1, &["a"]), task("c", 1, &[])]).await;
    for id in ["b", "c"] {
        assert_eq!(weir.start_task(id).await.state(), "running");
    }
    for _ in 0..5 {
        assert_eq!(weir.call("/").header("weir-session", "s").send().await.text(), "same");
    }
    weir.stop().await;
    assert_eq!(
        refusals(&home),
        [
            "not_admissible",
            "not_ready",
            "at_capacity",
            "breaker_open",
            "reserve",
            "call_budget_spent"
        ]
    );
}
