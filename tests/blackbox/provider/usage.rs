//! What a turn used and cost.

use serde_json::{Value, json};

use crate::support::{Dialect, Home, MESSAGES, Provider, assert_includes, history, usage};

/// 300 tokens in, 200 of them cached, and 50 out: as a body, and as a stream with an earlier count.
fn answers(dialect: Dialect) -> (Value, Value) {
    match dialect {
        Dialect::Chat => {
            let body = json!({"choices": [], "usage": {
                "prompt_tokens": 300, "prompt_tokens_details": {"cached_tokens": 200},
                "completion_tokens": 50, "completion_tokens_details": {"reasoning_tokens": 20},
            }});
            (body.clone(), json!([{"choices": [{"delta": {}}], "usage": null}, body, "[DONE]"]))
        }
        Dialect::Responses => {
            let body = json!({"status": "completed", "usage": {
                "input_tokens": 300, "input_tokens_details": {"cached_tokens": 200},
                "output_tokens": 50, "output_tokens_details": {"reasoning_tokens": 20},
            }});
            let start = json!({"type": "response.created", "response": {"usage": null}});
            (body.clone(), json!([start, {"type": "response.completed", "response": body}]))
        }
        Dialect::Messages => {
            let last = json!({"input_tokens": 100, "cache_read_input_tokens": 200, "cache_creation_input_tokens": null, "output_tokens": 50});
            let start = json!({"type": "message_start", "message": {"usage": {"input_tokens": 300, "output_tokens": 1}}});
            (
                json!({"usage": last}),
                json!([start, {"type": "message_delta", "usage": last}, {"type": "message_stop"}]),
            )
        }
        Dialect::Gemini => {
            let body = json!({"candidates": [{"finishReason": "STOP"}], "usageMetadata": {
                "promptTokenCount": 300, "cachedContentTokenCount": 200,
                "candidatesTokenCount": 30, "thoughtsTokenCount": 20,
            }});
            (
                body.clone(),
                json!([{"usageMetadata": {"promptTokenCount": 300, "candidatesTokenCount": 5}}, body]),
            )
        }
    }
}

#[tokio::test]
async fn every_dialect_counts_each_token_once() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;

    for dialect in Dialect::ALL {
        let (body, events) = answers(dialect);
        for (how, answer) in [("x-answer", body), ("x-events", events)] {
            let id = format!("{dialect:?}-{how}");
            let call = weir
                .call(dialect.path())
                .header("weir-session", &id)
                .header(how, &answer.to_string());
            call.post(dialect.history("t", &[])).send().await;
            let expected = json!({"id": id, "tokens": 350, "window": 1000, "used_percent": 35.0, "cost_usd": 0.37});
            assert_includes(&weir.session(&id).await, &expected);
        }
    }
    for (kind, tokens) in
        [("input", 800), ("cache_read", 1600), ("cache_write", 0), ("output", 400)]
    {
        assert_eq!(
            weir.metric("weir_provider_tokens_total", &[("model", "small"), ("kind", kind)]).await,
            tokens
        );
    }
    weir.stop().await;
    let receipts = home.receipts("usage");
    assert_eq!(receipts.len(), 8);
    for receipt in receipts {
        let tokens = json!({"input": 100, "cache_read": 200, "cache_write": 0, "output": 50});
        assert_includes(&receipt, &json!({"tokens": tokens, "estimated": false, "cost_usd": 0.37}));
    }
}

#[tokio::test]
async fn missing_usage_is_unknown_and_zero_is_not() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let request = history("t", &[]);
    weir.turn("missing")
        .header("x-events", r#"[{"type":"message_stop"}]"#)
        .post(&request)
        .send()
        .await;
    let zero = json!({"usage": {"input_tokens": 0, "output_tokens": 0}});
    weir.turn("zero").answered(zero).post(&request).send().await;
    let count = weir.call("/v1/messages/count_tokens").header("weir-session", "zero");
    count.answered(usage(900)).post(&request).send().await;

    let unknown =
        json!({"level": "unknown", "used_percent": null, "usable_percent": null, "cost_usd": null});
    assert_includes(&weir.session("missing").await, &unknown);
    assert_includes(
        &weir.session("zero").await,
        &json!({"level": "ok", "used_percent": 0.0, "tokens": 0}),
    );
    weir.stop().await;
    let estimated: Vec<_> =
        home.receipts("usage").iter().map(|it| it["estimated"].clone()).collect();
    assert_eq!(estimated, [true, false]);
}

#[tokio::test]
async fn a_background_response_counts_once_and_a_stored_one_not_again() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    let queued = json!({"id": "r", "background": true, "status": "queued", "usage": null});
    weir.call("/v1/responses").answered(&queued).post(json!({"background": true})).send().await;

    let done = |id, background| json!({"id": id, "background": background, "status": "completed", "usage": {"input_tokens": 70}});
    for answer in [queued, done("r", true), done("r", true), done("stored", false)] {
        let path = format!("/v1/responses/{}", answer["id"].as_str().unwrap());
        assert_eq!(weir.call(&path).answered(&answer).send().await.json(), answer);
    }
    assert_eq!(weir.metric("weir_provider_tokens_total", &[]).await, 70);
}

#[tokio::test]
async fn windows_are_shipped_and_prices_are_not() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    for (model, window, level) in
        [("claude-haiku-4-5", Some(200_000), "warning"), ("homemade", None, "unknown")]
    {
        weir.turn(model).answered(usage(100_000)).post(json!({"model": model})).send().await;
        let expected =
            json!({"window": window, "level": level, "tokens": 100_000, "cost_usd": null});
        assert_includes(&weir.session(model).await, &expected);
    }
}

#[tokio::test]
async fn many_models_and_sessions_make_a_bounded_number_of_series() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    for n in 0..270 {
        let call = if n < 20 { weir.turn(&format!("visitor-{n}")) } else { weir.call(MESSAGES) };
        call.answered(usage(20)).post(json!({"model": format!("small-{n}")})).send().await;
    }

    let metrics = weir.ops.call("/metrics").send().await;
    let series = |name| metrics.text().lines().filter(|line| line.starts_with(name)).count();
    assert_eq!(
        (series("weir_provider_tokens_total"), series("weir_cost_usd_total")),
        (257 * 4, 257)
    );
    assert!(!metrics.text().contains("visitor"));
    assert_eq!(weir.metric("weir_provider_tokens_total", &[("model", "other")]).await, 14 * 20);
    assert_eq!(weir.metric("weir_sessions", &[("level", "ok")]).await, 20);
}
