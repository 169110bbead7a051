//! Anthropic's turns that have several prices.

use serde_json::{Value, json};

use crate::support::{Home, Provider, Weir, assert_includes};

async fn priced(home: &Home, provider: &Provider) -> Weir {
    let small = json!({"input": 3, "cache_write": 3.75, "cache_write_1h": 6, "output": 15});
    let models = json!([
        {"match": "small", "window": 200_000, "usd_per_mtok": small},
        {"match": "large", "window": 1_000_000, "usd_per_mtok": {"input": 10, "output": 50}},
    ]);
    provider.behind_config(home, json!({"models": models})).await
}

fn iteration(kind: &str, model: &str, input: u64, output: u64) -> Value {
    json!({"type": kind, "model": model, "input_tokens": input, "output_tokens": output})
}

#[tokio::test]
async fn a_write_for_an_hour_has_its_own_price() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = priced(&home, &provider).await;
    let lifetimes =
        json!({"ephemeral_5m_input_tokens": 40_000, "ephemeral_1h_input_tokens": 100_000});
    let usage = json!({"cache_creation_input_tokens": 140_000, "cache_creation": lifetimes});
    let events = json!([
        {"type": "message_start", "message": {"usage": usage}},
        {"type": "message_delta", "usage": {"cache_creation_input_tokens": 140_000}},
    ]);

    for (how, answer) in [("x-answer", json!({"usage": usage})), ("x-events", events)] {
        let call = weir.turn(how).header(how, &answer.to_string());
        call.post(json!({"model": "small"})).send().await;
        assert_includes(&weir.session(how).await, &json!({"tokens": 140_000, "cost_usd": 0.75}));
    }
    weir.stop().await;
    let tokens = json!({"cache_write": 140_000, "cache_write_1h": 100_000});
    assert_includes(&home.receipts("usage")[0], &json!({"tokens": tokens}));
}

#[tokio::test]
async fn an_advisor_is_paid_at_its_own_price_and_fills_no_window() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = priced(&home, &provider).await;
    let iterations = [
        iteration("message", "small", 40_000, 0),
        iteration("advisor_message", "large", 100_000, 2000),
        iteration("message", "small", 60_000, 10_000),
    ];
    let usage = json!({"input_tokens": 100_000, "output_tokens": 10_000, "iterations": iterations});
    weir.turn("s").answered(json!({"usage": usage})).post(json!({"model": "small"})).send().await;

    let expected = json!({"tokens": 70_000, "window": 200_000, "cost_usd": 1.55});
    assert_includes(&weir.session("s").await, &expected);
    for (model, tokens) in [("small", 110_000), ("large", 102_000)] {
        assert_eq!(weir.metric("weir_provider_tokens_total", &[("model", model)]).await, tokens);
    }
    weir.stop().await;
    let receipt = &home.receipts("usage")[0];
    assert_includes(receipt, &json!({"tokens": {"input": 200_000, "output": 12_000}}));
    assert_includes(&receipt["by_model"][1], &json!({"model": "large", "cost_usd": 1.1}));
}

#[tokio::test]
async fn a_fallback_has_its_own_price_and_window_and_the_declined_attempt_counts() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = priced(&home, &provider).await;
    let iterations = [
        iteration("message", "large", 95_000, 1000),
        json!({"type": "message", "input_tokens": 20_000, "output_tokens": 0}),
        iteration("fallback_message", "small", 30_000, 40_000),
    ];
    let usage = json!({"input_tokens": 50_000, "output_tokens": 40_000, "iterations": iterations});
    let events = json!([
        {"type": "message_start", "message": {"model": "large", "usage": {"input_tokens": 95_000}}},
        {"type": "message_delta", "usage": usage},
    ]);
    let call = weir.turn("s").header("x-events", &events.to_string());
    call.post(json!({"model": "large"})).send().await;

    let expected = json!({"tokens": 70_000, "window": 200_000, "cost_usd": 1.75});
    assert_includes(&weir.session("s").await, &expected);
}
