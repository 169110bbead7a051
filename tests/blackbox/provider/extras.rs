//! Whatever in a result is neither media nor protocol is held to the cap, and its token reads it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{CAP, Dialect, Home, MESSAGES, Provider, assert_contains};

fn with_block(block: &Value) -> Value {
    let result = json!({"type": "tool_result", "tool_use_id": "a", "content": [block]});
    json!({"messages": [{"content": [result]}]})
}

fn requests(text: &str) -> [(&'static str, Value); 6] {
    let pdf = json!({"type": "base64", "media_type": "application/pdf", "data": "JVBERi0x"});
    let log = json!({"type": "base64", "media_type": "text/plain", "data": STANDARD.encode(text)});
    let reply = json!({"name": "f", "response": {"output": "hi"}, "parts": [{"text": text}]});
    let message = json!({"role": "tool", "tool_call_id": "a", "content": "hi", "note": text});
    [
        (
            MESSAGES,
            with_block(&json!({"type": "text", "text": "hi", "citations": [{"cited_text": text}]})),
        ),
        (MESSAGES, with_block(&json!({"type": "document", "context": text, "source": pdf}))),
        (MESSAGES, with_block(&json!({"type": "search_result", "source": text, "content": []}))),
        (MESSAGES, with_block(&json!({"type": "document", "source": log}))),
        (Dialect::Gemini.path(), json!({"contents": [{"parts": [{"functionResponse": reply}]}]})),
        (Dialect::Chat.path(), json!({"messages": [message]})),
    ]
}

#[tokio::test]
async fn a_small_extra_passes_and_does_not_let_a_large_one_through() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;
    for ((path, small), (_, large)) in requests("short").into_iter().zip(requests(&prose(2000))) {
        assert_eq!(provider.receives(weir.call(path).post(&small)).await, small.to_string());

        let sent = provider.receives(weir.call(path).post(&large)).await;
        assert!(sent.len() < 2 * CAP, "{small}");
        assert_eq!(provider.receives(weir.call(path).post(&large)).await, sent);
        let found = weir.get(&format!("/_weir/continue/{}?search=day+1234,", token(&sent))).await;
        assert_contains(found.text(), "day 1234,");
    }
}

#[tokio::test]
async fn a_resent_result_restores_its_evicted_extras() {
    let (provider, text) = (Provider::start().await, prose(2000));
    let limits = json!({"limits": {"store_bytes": text.len() * 3 / 2}});
    let weir = provider.behind_config(&Home::new(), limits).await;
    let request = with_block(&json!({"type": "text", "text": "hi", "note": text}));
    let sent = provider.receives(weir.call(MESSAGES).post(&request)).await;
    let search = format!("/_weir/continue/{}?search=day+2000,", token(&sent));
    provider.reads(weir.call(MESSAGES), "t", &prose(2001)).await;
    assert_eq!(weir.get(&search).await.problem(410), "expired");

    assert_eq!(provider.receives(weir.call(MESSAGES).post(&request)).await, sent);
    assert_contains(weir.get(&search).await.text(), "day 2000,");
}
