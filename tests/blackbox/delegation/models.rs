//! The models and the limits that go with each type of agent.

use serde_json::{Value, json};

use super::team::{asking, delegating, spending};
use crate::support::{Call, Dialect, Provider, assert_includes};

#[tokio::test]
async fn each_agent_gets_the_model_of_its_role_and_type() {
    let types = json!({"code": {"subagent_model": "coder", "subagent_max_tokens": 20}});
    let home =
        delegating(json!({"main_model": "large", "subagent_model": "cheap", "types": types}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    let arrives = async |call: Call| -> Value {
        provider.receives(call.answered(spending(1)).post(asking(50))).await.parse().unwrap()
    };

    assert_includes(&arrives(weir.turn("s")).await, &json!({"model": "large", "max_tokens": 50}));
    assert_includes(&arrives(weir.child("a")).await, &json!({"model": "cheap", "max_tokens": 50}));
    let coder = weir.child("b").header("weir-agent-type", "code");
    assert_includes(&arrives(coder).await, &json!({"model": "coder", "max_tokens": 20}));
    let side_call = weir.turn("s").header("x-claude-code-request-class", "auxiliary");
    assert_eq!(arrives(side_call).await, asking(50));
    assert_eq!(weir.metric("weir_agent_events_total", &[("action", "model_set")]).await, 3);

    for dialect in [Dialect::Chat, Dialect::Responses] {
        let call = weir.child_in(dialect, "a").post(dialect.history("t", &[]));
        assert_eq!(
            provider.receives(call).await,
            dialect.history("t", &[]).replace("small", "cheap")
        );
    }
    let gemini =
        weir.call("/v1beta/models/small:generateContent?alt=json").header("weir-agent", "g");
    assert_eq!(provider.receives(gemini.post(r#"{"contents":[]}"#)).await, r#"{"contents":[]}"#);
    let target = provider.upstream.seen().pop().unwrap().target;
    assert_eq!(target, "/v1beta/models/cheap:generateContent?alt=json");
}

#[tokio::test]
async fn an_azure_deployment_is_a_model_whatever_the_body_says() {
    let home = delegating(json!({"subagent_model": "cheap", "subagent_max_tokens": 20}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    let path = |name| format!("/openai/deployments/{name}/chat/completions?api-version=1");

    for model in ["large", "cheap"] {
        let call = weir.call(&path("large")).header("weir-agent", model);
        let sent = provider.receives(call.post(json!({"model": model, "max_tokens": 50}))).await;
        assert_eq!(sent.parse::<Value>().unwrap(), json!({"model": "cheap", "max_tokens": 20}));
        assert_eq!(provider.upstream.seen().pop().unwrap().target, path("cheap"));
    }
    weir.call(&path("cheap")).header("weir-agent", "c").post(r#"{"model":"cheap"}"#).send().await;
    assert_eq!(weir.metric("weir_agent_events_total", &[("action", "model_set")]).await, 2);
}

#[tokio::test]
async fn a_fallback_escapes_neither_the_limit_nor_the_model() {
    let types = json!({"code": {"subagent_model": "small"}});
    let home = delegating(json!({"subagent_max_tokens": 20, "types": types}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    let arrives = async |call: Call, fallbacks: &Value| -> Value {
        let request = json!({"model": "small", "max_tokens": 10, "fallbacks": fallbacks});
        provider.receives(call.post(request)).await.parse().unwrap()
    };

    let list = |limit| json!([{"model": "large", "max_tokens": limit}, {"model": "other"}]);
    assert_eq!(arrives(weir.child("a"), &list(64_000)).await["fallbacks"], list(20));
    for (agent, fallbacks) in [("b", list(64_000)), ("c", json!("default"))] {
        let coder = weir.child(agent).header("weir-agent-type", "code");
        let expected = json!({"model": "small", "max_tokens": 10, "fallbacks": null});
        assert_eq!(arrives(coder, &fallbacks).await, expected);
    }
}
