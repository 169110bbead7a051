//! The token budget of each sub-agent, and the total for a session.

use serde_json::{Value, json};

use super::team::{asking, delegating, spending};
use crate::support::Dialect::{Chat, Gemini, Messages, Responses};
use crate::support::{Dialect, Provider, assert_includes};

fn request(dialect: Dialect, members: &Value) -> Value {
    let mut request: Value = dialect.history("t", &[]).parse().unwrap();
    request.as_object_mut().unwrap().extend(members.as_object().unwrap().clone());
    request
}

#[tokio::test]
async fn only_the_output_limit_changes_in_each_dialect() {
    let provider = Provider::start().await;
    let weir = provider.behind(&delegating(json!({"subagent_max_tokens": 100}))).await;
    let config = |members: Value| Value::from_iter([("generationConfig", members)]);
    let cases = [
        (Chat, json!({"max_tokens": 500}), json!({"max_tokens": 100})),
        (Chat, json!({"max_tokens": 40}), json!({"max_tokens": 40})),
        (Chat, json!({"max_tokens": 40.0}), json!({"max_tokens": 40.0})),
        (Responses, json!({"max_output_tokens": null}), json!({"max_output_tokens": 100})),
        (Chat, json!({"n": 3}), json!({"n": 3, "max_completion_tokens": 33})),
        (Chat, json!({"n": 2.0}), json!({"n": 2.0, "max_completion_tokens": 50})),
        (Responses, json!({"max_output_tokens": 500}), json!({"max_output_tokens": 100})),
        (Responses, json!({}), json!({"max_output_tokens": 100})),
        (Messages, json!({"max_tokens": 500}), json!({"max_tokens": 100})),
        (Gemini, json!({}), config(json!({"maxOutputTokens": 100}))),
        (Gemini, config(Value::Null), config(json!({"maxOutputTokens": 100}))),
        (
            Gemini,
            config(json!({"candidateCount": 2})),
            config(json!({"candidateCount": 2, "maxOutputTokens": 50})),
        ),
        (
            Gemini,
            config(json!({"candidateCount": "4"})),
            config(json!({"candidateCount": "4", "maxOutputTokens": 25})),
        ),
        (
            Gemini,
            json!({"generation_config": {"max_output_tokens": 500}}),
            json!({"generation_config": {"max_output_tokens": 100}}),
        ),
    ];
    for (at, (dialect, sent, expected)) in cases.into_iter().enumerate() {
        let call = weir.child_in(dialect, &format!("a{at}")).post(request(dialect, &sent));
        let (received, expected) = (provider.receives(call).await, request(dialect, &expected));
        assert_eq!(received.parse::<Value>().unwrap(), expected, "{sent}");
        assert_eq!(received.len(), expected.to_string().len(), "a key is repeated: {received}");
    }
}

#[tokio::test]
async fn a_limit_that_the_provider_would_reject_is_refused_instead() {
    let provider = Provider::start().await;
    let weir = provider.behind(&delegating(json!({"subagent_max_tokens": 15}))).await;
    let cases = [
        (Chat, json!({"n": 16})),
        (Responses, json!({"max_output_tokens": 500})),
        (
            Messages,
            json!({"max_tokens": 500, "thinking": {"type": "enabled", "budget_tokens": 15}}),
        ),
        (Gemini, json!({"generationConfig": {"thinkingConfig": {"thinkingBudget": 15}}})),
    ];
    for (dialect, sent) in cases {
        let call = weir.child_in(dialect, &format!("{dialect:?}")).post(request(dialect, &sent));
        assert_eq!(call.send().await.refusal_in(dialect), "agent_budget_spent");
    }
    assert_eq!(provider.bodies().len(), 0);
}

#[tokio::test]
async fn descendants_share_a_total_that_outlasts_a_restart() {
    let home = delegating(json!({"subagent_max_tokens": 100, "total_delegation_budget": 150}));
    let provider = Provider::start().await;
    let weir = provider.behind(&home).await;
    weir.spend("a", 70).await;
    let rest = weir.child("a").answered(spending(30)).post(asking(500));
    assert_eq!(provider.receives(rest).await, asking(30).to_string());
    weir.stop().await;
    assert_includes(
        &home.receipts("agent")[1],
        &json!({"session": "s", "agent": "a", "action": "lowered", "from": 500, "to": 30, "applied": true}),
    );

    let weir = provider.behind(&home).await;
    assert_eq!(weir.spend("a", 1).await.refusal(), "agent_budget_spent");
    let grandchild = weir.child("b").header("weir-parent", "a").answered(spending(50));
    assert_eq!(provider.receives(grandchild.post(asking(500))).await, asking(50).to_string());
    assert_eq!(weir.spend("c", 1).await.refusal(), "delegation_budget_spent");

    let compaction = weir.child("a").header("x-claude-code-request-class", "compaction");
    for free in [weir.turn("s"), compaction] {
        let call = free.answered(spending(400)).post(asking(500));
        assert_eq!(provider.receives(call).await, asking(500).to_string());
    }
    assert_includes(&weir.team().await, &json!({"tokens": 150, "reserved": 0, "budget": 150}));
}

#[tokio::test]
async fn input_counts_when_the_policy_says_so() {
    let provider = Provider::start().await;
    let weir =
        provider.behind(&delegating(json!({"count": "total", "subagent_max_tokens": 200}))).await;

    weir.spend("a", 10).await;
    assert_eq!(weir.agent("a").await["tokens"], 17);
    let long = weir.child("a").post(Messages.history("t", &[&"word ".repeat(200)]));
    assert_eq!(long.send().await.refusal(), "agent_budget_spent");
}

#[tokio::test]
async fn a_background_response_is_charged_all_that_it_reserved() {
    let provider = Provider::start().await;
    let weir = provider.behind(&delegating(json!({"total_delegation_budget": 200_000}))).await;
    let pending =
        json!({"id": "resp_1", "object": "response", "status": "queued", "background": true});

    for (agent, most) in [("a", 128_000), ("b", 16_384)] {
        let body = request(Responses, &json!({"background": true}));
        provider.receives(weir.child_in(Responses, agent).answered(&pending).post(body)).await;
        assert_eq!(weir.agent(agent).await["tokens"], most);
    }
}
