//! Outcomes and tools' costs, by digest and mode.

use serde_json::json;

use crate::support::samples::prose;
use crate::support::{Home, MESSAGES, Provider, Upstream, Weir, assert_includes, history};

const OUTCOME: &str = "/_weir/sessions/s/outcome";

async fn assert_cost(weir: &Weir, labels: &[(&str, &str)], usd: f64) {
    let counted: f64 = weir.metric_as("weir_cost_usd_total", labels).await;
    assert!((counted - usd).abs() < 1e-9, "{counted} for {labels:?}");
}

#[tokio::test]
async fn outcomes_and_costs_stay_under_the_digest_and_mode_of_their_time() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(200)).await);
    let config = |pin: &str| {
        json!({
            "policy": {"digest": pin}, "routes": [{"name": "search", "upstream": tool.url}],
            "tool_costs": [{"tool": "search", "route": "other", "usd": 9}, {"tool": "se*", "usd": 0.25}],
        })
    };
    let task = async |weir: &Weir, success: bool| {
        let first = weir.call("/").header("weir-session", "s").send().await;
        if let Some(next) = first.find_header("weir-next") {
            weir.get(next).await.assert_page();
        }
        let reported = weir.call(OUTCOME).post(json!({"success": success})).send().await;
        assert_eq!(reported.status / 100, 2, "{reported:?}");
    };
    let old = home.digest().await;
    let mut weir = home.serve_config(config(&old)).await;
    task(&weir, true).await;
    weir.set_mode("observe").await;
    task(&weir, false).await;
    weir.set_mode("clear").await;
    home.set_policy(json!({"version": "1.3.0"}));
    let new = home.digest().await;
    home.set_config(config(&new));
    weir.hang_up();
    weir.logged("reloaded").await;
    task(&weir, true).await;

    for (digest, mode, outcome) in
        [(&old, "enforce", "success"), (&old, "observe", "failure"), (&new, "enforce", "success")]
    {
        let (digest, mode) = (("digest", &**digest), ("mode", mode));
        assert_eq!(weir.metric("weir_tasks_total", &[digest, mode, ("outcome", outcome)]).await, 1);
        assert_cost(&weir, &[digest, mode, ("source", "tool"), ("tool", "search")], 0.25).await;
    }
    assert_eq!(weir.metric("weir_tasks_total", &[]).await, 3);
    assert_eq!(weir.session("s").await["cost_usd"], 0.75);
    assert_eq!(weir.stop().await[0]["cost_usd"], 0.25);
    let failure = json!({"session": "s", "success": false, "mode": "observe"});
    assert_includes(&home.receipts("outcome")[1], &failure);
}

#[tokio::test]
async fn an_outcome_must_say_true_or_false() {
    let tool = Upstream::answering("ok").await;
    let weir = Home::new().proxy(&tool.url).await;
    for body in [json!({}), json!({"success": "yes"}), json!({"succes": true})] {
        assert_eq!(weir.call(OUTCOME).post(body).send().await.status / 100, 4);
    }
    assert_eq!(weir.metric("weir_tasks_total", &[]).await, 0);
    let as_curl_sends_it = weir
        .call(OUTCOME)
        .method("POST")
        .header("content-type", "application/x-www-form-urlencoded");
    as_curl_sends_it.body(r#"{"success": true}"#).send().await;
    assert_eq!(weir.metric("weir_tasks_total", &[]).await, 1);
}

#[tokio::test]
async fn a_result_that_is_resent_to_a_provider_is_charged_once_in_any_mode() {
    let provider = Provider::start().await;
    for mode in ["off", "observe", "enforce"] {
        let config = json!({"mode": mode, "tool_costs": [{"tool": "search", "usd": 0.5}]});
        let weir = provider.behind_config(&Home::new(), config).await;
        let texts = ["short", &prose(200)];
        for turn in [1, 2, 2] {
            let call = weir.call(MESSAGES).post(history("mcp__web__search", &texts[..turn]));
            provider.receives(call).await;
        }
        assert_cost(&weir, &[("source", "tool"), ("mode", mode)], 1.0).await;
    }
}
