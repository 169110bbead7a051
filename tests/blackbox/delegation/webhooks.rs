//! The webhooks that report a sub-agent's start and completion.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::team::{asking, delegating};
use crate::support::{Provider, Script, assert_includes};

/// HMAC written out from RFC 2104, so that the check does not rely on the library that Weir uses.
fn signature(key: &str, body: &str) -> String {
    let padded = |with: u8| {
        let block: Vec<_> = key.bytes().chain([0; 64]).take(64).map(|byte| byte ^ with).collect();
        Sha256::new().chain_update(block)
    };
    let inner = padded(0x36).chain_update(body).finalize();
    format!("sha256={}", hex::encode(padded(0x5c).chain_update(inner).finalize()))
}

async fn take(receiver: &Script, key: &str, status: u16) -> Value {
    let (request, mut peer) = receiver.receive().await;
    assert_eq!(request.header("weir-signature"), Some(&*signature(key, &request.body)));
    peer.send(format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: 0\r\n\r\n"))
        .await;
    request.json()
}

#[tokio::test]
async fn deliveries_are_signed_retried_and_carry_no_payload() {
    let (home, provider) = (delegating(json!({"max_concurrent": 1})), Provider::start().await);
    let (started, completed) = (Script::listen().await, Script::listen().await);
    home.write("hook.key", "a-dummy-key-for-these-tests\n");
    let hooks = json!({"subagent_started": started.url, "subagent_completed": completed.url, "secret_file": "hook.key"});
    let weir = provider.behind_config(&home, json!({"webhooks": hooks})).await;

    let last_word = json!({
        "content": [{"type": "text", "text": "private"}], "stop_reason": "end_turn",
        "usage": {"input_tokens": 7, "output_tokens": 12},
    });
    let call = weir.child("a").header("weir-agent-type", "code").answered(last_word);
    assert_eq!(call.post(asking(50)).send().await.status, 200);

    let key = "a-dummy-key-for-these-tests";
    let first = take(&started, key, 500).await;
    assert_includes(&first, &json!({"event": "subagent_started", "state": "running", "tokens": 0}));
    assert_eq!(take(&started, key, 204).await, first);
    let mut end = take(&completed, key, 200).await;
    assert_ne!(end["id"], first["id"]);
    for varying in ["id", "time", "seconds"] {
        end.as_object_mut().unwrap().remove(varying).unwrap();
    }
    let expected = json!({
        "event": "subagent_completed", "caller": null, "session": "s", "agent": "a", "parent": "main",
        "type": "code", "state": "completed", "tokens": 12,
    });
    assert_eq!(end, expected);
}

#[tokio::test]
async fn a_silent_child_is_announced_as_timed_out_under_a_generated_key() {
    let (home, provider) = (delegating(json!({"timeout": 0.05})), Provider::start().await);
    let receiver = Script::listen().await;
    let hooks = json!({"webhooks": {"subagent_completed": receiver.url}});
    let weir = provider.behind_config(&home, hooks).await;

    weir.spend("a", 3).await;
    let end = take(&receiver, home.read("state/webhook.secret").trim(), 200).await;
    assert_includes(&end, &json!({"agent": "a", "state": "timed_out", "seconds": 0.05}));
}

#[tokio::test]
async fn deliveries_go_through_the_configs_proxy() {
    let (home, provider) = (delegating(json!({})), Provider::start().await);
    let (proxy, receiver) = (Script::listen().await, Script::listen().await);
    let url = format!("{}/hook", receiver.url);
    let route = json!({"name": "model", "kind": "provider", "upstream": provider.upstream.url, "proxy": "none"});
    let config =
        json!({"routes": [route], "proxy": proxy.url, "webhooks": {"subagent_started": url}});
    let weir = home.serve_config(config).await;

    weir.child("a").post(asking(50)).send().await;
    let (request, _peer) = proxy.receive().await;
    assert_eq!((request.target(), &request.json()["agent"]), (&*url, &json!("a")));
}
