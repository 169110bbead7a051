//! Too many connections, too many requests, and a head that is too large.

use serde_json::json;

use crate::support::{Client, Events, Home, Peer, Script, Upstream, within};

const REQUEST: &str = "GET / HTTP/1.1\r\nhost: localhost\r\n\r\n";

#[tokio::test]
async fn a_connection_over_the_limit_is_refused_until_another_closes() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"connections": 1})).await;
    let mut holder = Peer::client(weir.client.address, REQUEST).await;
    holder.read_through("answered").await;

    for client in [weir.client.clone(), Client::http2(weir.client.address)] {
        assert_eq!(client.call("/").send().await.problem(503), "overloaded");
    }
    assert_eq!(tool.seen().len(), 1);
    assert_eq!(weir.metric("weir_refusals_total", &[("code", "overloaded")]).await, 2);
    holder.send(REQUEST).await;
    holder.read_through("answered").await;

    drop(holder);
    within("a free place", async { while weir.get("/").await.status != 200 {} }).await;
    assert_eq!(tool.seen().len(), 3);
}

#[tokio::test]
async fn a_request_over_the_limit_is_refused_until_another_is_answered() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"requests": 1})).await;
    let waiting = tokio::spawn(weir.call("/first").send());
    let mut peer = tool.accept().await;

    assert_eq!(weir.get("/refused").await.problem(503), "overloaded");
    assert_eq!(weir.ops.call("/healthz").send().await.status, 200);

    peer.begin().await;
    peer.finish().await;
    assert_eq!(waiting.await.unwrap().status, 200);
    let (seen, reply) = tool.exchange(weir.call("/next"), "{}").await;
    assert_eq!((seen.target(), reply.status), ("/next", 200));
}

#[tokio::test]
async fn neither_an_open_stream_nor_a_client_that_left_counts_as_a_request() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"requests": 1})).await;
    let _stream = Events::open(&tool, weir.call("/events")).await;

    let leaver = Peer::client(weir.client.address, REQUEST).await;
    let mut peer = tool.accept().await;
    drop(leaver);
    assert!(peer.is_dropped().await);

    assert_eq!(tool.exchange(weir.call("/"), "{}").await.1.status, 200);
}

#[tokio::test]
async fn a_head_over_its_bound_never_reaches_the_tool() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy(&tool.url).await;
    let start = "GET / HTTP/1.1\r\nhost: localhost\r\nx-long: ";
    let endless = format!("{start}{}", "a".repeat(128 * 1024 - start.len()));

    let answer = Peer::client(weir.client.address, endless).await.rest().await;
    assert!(answer.starts_with("HTTP/1.1 431"), "{answer}");
    assert!(tool.seen().is_empty());
    let long = weir.call("/").header("x-long", &"a".repeat(100 * 1024));
    assert_eq!(long.send().await.text(), "answered");
}

#[tokio::test]
async fn http2_has_the_same_bound_on_a_head() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy(&tool.url).await;

    let long = Client::http2(weir.client.address).call("/").header("x-long", &"a".repeat(20_000));
    assert_eq!(long.send().await.status, 200);
}
