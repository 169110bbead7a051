//! A model's stream, event by event.

use serde_json::{Value, json};

use crate::support::{
    Dialect, Events, Home, MESSAGES, Provider, Script, Weir, assert_includes, event,
};

async fn scripted() -> (Script, Weir) {
    let provider = Script::listen().await;
    let flags = format!("{} --kind provider --receipts -", provider.url);
    (provider, Home::new().proxy(&flags).await)
}

#[tokio::test]
async fn each_event_arrives_before_the_next_is_sent() {
    let (provider, weir) = scripted().await;
    for dialect in Dialect::ALL {
        let call = weir.call(dialect.path()).post(json!({"stream": true}));
        let (mut client, mut model) = Events::open(&provider, call).await;
        for piece in [": ping\n\n".to_owned(), event(json!({"delta": "a"}))] {
            model.chunk(&piece).await;
            assert_eq!(client.through("\n\n").await, piece);
        }
        model.finish().await;
        assert_eq!(client.rest().await, "");
    }
}

#[tokio::test]
async fn a_hang_up_is_settled_once_as_an_estimate() {
    let (provider, mut weir) = scripted().await;
    let (mut client, mut model) =
        Events::open(&provider, weir.turn("s").post(json!({"stream": true}))).await;
    let usage = json!({"input_tokens": 700, "output_tokens": 1});
    model.chunk(event(json!({"type": "message_start", "message": {"usage": usage}}))).await;
    model
        .chunk(event(json!({"type": "content_block_delta", "delta": {"text": "a".repeat(400)}})))
        .await;
    client.through("aaaa\"").await;
    drop(client);

    assert!(model.is_dropped().await);
    let expected = json!({"estimated": true, "tokens": {"input": 700, "output": 100}});
    assert_includes(&weir.next_receipt("usage").await, &expected);
    provider.exchange(weir.call(MESSAGES).post("{}"), json!({"usage": {"input_tokens": 5}})).await;
    assert_eq!(weir.next_receipt("usage").await["tokens"]["input"], 5);
    assert_eq!(weir.session("s").await["requests"], 1);
}

#[tokio::test]
async fn the_client_sees_a_chunk_of_usage_only_if_it_asked() {
    let provider = Provider::start().await;
    let word = json!({"choices": [{"delta": {"content": "hi"}, "finish_reason": "stop"}]});
    let all = json!([word, {"choices": [], "usage": {"prompt_tokens": 9}}, "[DONE]"]);
    let hidden = json!([word, "[DONE]"]);
    let asked = json!({"include_usage": true});

    for (mode, cases) in [
        (
            "enforce",
            vec![
                (Value::Null, &asked, &hidden),
                (json!({"include_usage": false}), &asked, &hidden),
                (asked.clone(), &asked, &all),
            ],
        ),
        ("observe", vec![(Value::Null, &Value::Null, &all)]),
    ] {
        let weir = provider.behind(&Home::with_policy(json!({"mode": mode}))).await;
        for (options, sent, seen) in &cases {
            let call = weir.call(Dialect::Chat.path()).header("x-events", &all.to_string());
            let reply = call.post(json!({"stream": true, "stream_options": options})).send().await;
            assert_eq!(reply.text(), Provider::stream(seen));
            let request: Value = serde_json::from_slice(&provider.bodies().pop().unwrap()).unwrap();
            assert_eq!(request, json!({"stream": true, "stream_options": sent}));
        }
        assert_eq!(weir.metric("weir_provider_tokens_total", &[]).await, 9 * cases.len() as u64);
    }
}
