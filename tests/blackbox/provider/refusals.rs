//! Requests that Weir cannot hold to the policy.

use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::codings::encode;
use crate::support::samples::prose;
use crate::support::{Dialect, Home, Provider, assert_includes, history, within};

/// A content coding, a body, and the refusal's code under a limit of 64 KiB.
async fn unfit() -> [(&'static str, Vec<u8>, &'static str); 7] {
    let large = history("t", &[&prose(2000)]);
    [
        ("identity", b"{\"messages\": [".into(), "unreadable_request"),
        ("identity", b"[]".into(), "unreadable_request"),
        ("identity", Vec::new(), "unreadable_request"),
        ("lzma", b"{}".into(), "unreadable_request"),
        ("gzip", b"{}".into(), "unreadable_request"),
        ("zstd", encode("zstd", &large).await, "message_too_large"),
        ("identity", large.into(), "message_too_large"),
    ]
}

#[tokio::test]
async fn enforce_refuses_in_the_providers_own_shape() {
    let provider = Provider::start().await;
    let weir =
        provider.behind_config(&Home::new(), json!({"limits": {"message_bytes": "64KiB"}})).await;

    for (coding, body, code) in unfit().await {
        for dialect in Dialect::ALL {
            let call = weir.call(dialect.path()).method("POST").header("content-encoding", coding);
            let reply = call.body(body.clone()).send().await;
            assert_eq!((reply.status, reply.header("weir-refusal")), (400, code));
            assert_eq!(reply.header("x-should-retry"), "false");
            let shape = match dialect {
                Dialect::Chat | Dialect::Responses => {
                    json!({"error": {"type": "invalid_request_error", "code": code}})
                }
                Dialect::Messages => {
                    json!({"type": "error", "error": {"type": "invalid_request_error"}})
                }
                Dialect::Gemini => json!({"error": {"code": 400, "status": "INVALID_ARGUMENT"}}),
            };
            assert_includes(&reply.json(), &shape);
            assert!(!reply.json()["error"]["message"].as_str().unwrap().contains(char::is_numeric));
        }
    }
    assert_eq!(provider.bodies().len(), 0);
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "unreadable_request")]).await, 20);
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "message_too_large")]).await, 8);
}

#[tokio::test]
async fn a_client_that_sends_everything_before_it_reads_gets_its_refusal() {
    let provider = Provider::start().await;
    let weir =
        provider.behind_config(&Home::new(), json!({"limits": {"message_bytes": "64KiB"}})).await;
    let body = vec![b' '; 16 << 20];
    let head = format!(
        "POST /v1/messages HTTP/1.1\r\nhost: localhost\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );

    let (mut client, mut status) =
        (TcpStream::connect(weir.client.address).await.unwrap(), [0; 12]);
    within("Weir to read", client.write_all(&[head.as_bytes(), &body].concat())).await.unwrap();
    within("a refusal", client.read_exact(&mut status)).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 400");
}

#[tokio::test]
async fn observe_passes_and_counts_them() {
    let (home, provider) = (Home::with_policy(json!({"mode": "observe"})), Provider::start().await);
    let weir = provider.behind_config(&home, json!({"limits": {"message_bytes": "64KiB"}})).await;

    for (at, (coding, body, _)) in unfit().await.into_iter().enumerate() {
        let call =
            weir.call(Dialect::Chat.path()).method("POST").header("content-encoding", coding);
        assert_eq!(call.body(body.clone()).send().await.text(), "{}");
        assert_eq!(provider.bodies()[at], body);
        assert_eq!(provider.upstream.seen()[at].headers["content-encoding"], coding);
    }
    assert_eq!(weir.metric("weir_uninspected_total", &[]).await, 7);
}

#[tokio::test]
async fn a_websocket_is_told_to_use_http() {
    let provider = Provider::start().await;
    let weir = provider.behind(&Home::new()).await;

    let upgrade = [("connection", "Upgrade"), ("upgrade", "websocket")];
    assert_eq!(weir.call(Dialect::Responses.path()).headers(&upgrade).send().await.status, 426);
    assert_eq!(provider.bodies().len(), 0);
}

#[tokio::test]
async fn a_refusal_ahead_of_the_seam_has_the_providers_shape_too() {
    let (home, provider) = (Home::new(), Provider::start().await);
    home.write("ci.key", "a-key-of-some-length");
    let callers = json!({"callers": [{"name": "ci", "key_file": "ci.key"}]});
    let weir = provider.behind_config(&home, callers).await;

    let by_code = json!({"error": {"code": "unknown_caller"}});
    for (path, shape) in [
        ("/v1/messages", &json!({"type": "error", "error": {"type": "authentication_error"}})),
        (Dialect::Gemini.path(), &json!({"error": {"code": 401, "status": "UNAUTHENTICATED"}})),
        ("/_weir/s/a/v1/responses", &by_code),
        ("/v1beta/interactions", &by_code),
        ("/v1/embeddings", &by_code),
    ] {
        let reply = weir.call(path).post("{}").send().await;
        assert_eq!((reply.status, reply.header("weir-refusal")), (401, "unknown_caller"));
        assert_eq!(reply.header("content-type"), "application/json");
        assert_eq!(reply.header("www-authenticate"), "Weir-Key");
        assert_includes(&reply.json(), shape);
    }
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "unknown_caller")]).await, 5);
    assert_eq!(weir.get("/_weir/sessions").await.problem(401), "unknown_caller");

    for (field, status, code) in [
        (("origin", "https://example.com"), 403, "foreign_origin"),
        (("weir-session", &*"s".repeat(300)), 400, "bad_session"),
        (("upgrade", "websocket"), 426, "upgrade_refused"),
    ] {
        let call =
            weir.call("/v1/messages").headers(&[("weir-key", "a-key-of-some-length"), field]);
        let reply = call.post("{}").send().await;
        assert_eq!((reply.status, &reply.json()["type"]), (status, &json!("error")));
        assert!(reply.json()["error"]["message"].as_str().unwrap().starts_with(code));
    }
    assert_eq!(provider.bodies().len(), 0);
}
