//! A provider that is slow to answer.

use serde_json::{Value, json};

use crate::support::{Home, MESSAGES, Script, Weir, assert_includes, history, usage};

async fn serve(home: &Home, provider: &Script, limits: Value) -> Weir {
    let routes = json!([
        {"name": "model", "kind": "provider", "prefix": "/", "upstream": provider.url},
        {"name": "tool", "prefix": "/tool", "upstream": provider.url},
    ]);
    home.serve_config(json!({"routes": routes, "limits": limits})).await
}

#[tokio::test]
async fn a_turn_outlasts_the_waits_for_a_tool() {
    let (home, provider) = (Home::new(), Script::listen().await);
    let limits =
        json!({"response_timeout": "300ms", "idle_timeout": "300ms", "turn_timeout": "1m"});
    let weir = serve(&home, &provider, limits).await;
    // Each call of the tool starts after one of the turn's waits, and so proves that it was longer.
    let let_a_tool_time_out = async || {
        let (reply, _silent) = tokio::join!(weir.get("/tool"), provider.accept());
        assert_eq!(reply.problem(504), "upstream_timeout");
    };

    let turn = tokio::spawn(weir.turn("s").post(history("t", &[])).send());
    let (_, mut model) = provider.receive().await;
    let_a_tool_time_out().await;
    let answer = usage(70).to_string();
    model.send(format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n", answer.len())).await;
    let_a_tool_time_out().await;
    model.send(&answer).await;

    assert_eq!(turn.await.unwrap().text(), answer);
    assert_eq!(weir.session("s").await["tokens"], 70);
}

#[tokio::test]
async fn a_turn_that_times_out_is_charged_its_estimate() {
    for key in ["turn_timeout", "response_timeout"] {
        let (home, provider) = (Home::new(), Script::listen().await);
        let weir = serve(&home, &provider, json!({key: "300ms"})).await;
        let request = history("t", &[]);

        let (reply, _silent) =
            tokio::join!(weir.call(MESSAGES).post(&request).send(), provider.accept());
        assert_eq!((reply.status, reply.header("weir-refusal")), (504, "upstream_timeout"));
        weir.stop().await;
        let [receipt] = home.receipts("usage").try_into().unwrap();
        let tokens = json!({"input": request.len().div_ceil(4)});
        assert_includes(&receipt, &json!({"estimated": true, "tokens": tokens}));
    }
}
