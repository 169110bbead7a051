//! Clients and tools that stall, trickle or stop reading.

use std::net::SocketAddr;

use serde_json::json;

use super::limited;
use crate::support::rpc::{assert_error, call};
use crate::support::{Client, Events, Home, Peer, Script, Upstream, assert_contains};

const PREFACE: &str = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
const EMPTY_SETTINGS: &str = "\0\0\0\x04\0\0\0\0\0";

#[tokio::test]
async fn a_head_that_stops_short_is_dropped_on_either_port() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"header_timeout": "200ms"})).await;
    let mut clients = Vec::new();
    for address in [weir.client.address, weir.ops.address] {
        for start in ["", "P", &PREFACE[..23], "G", "GET / HTTP/1.1\r\nhost: localhost\r\n"] {
            clients.push((start, Peer::client(address, start).await));
        }
    }

    for (start, mut client) in clients {
        assert!(client.is_dropped().await, "{start:?}");
    }
    assert!(tool.seen().is_empty());
}

#[tokio::test]
async fn a_head_may_come_in_pieces_and_start_like_a_preface() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy(&tool.url).await;
    let mut client = Peer::client(weir.client.address, "PR").await;
    // Weir accepts connections in order, so it has accepted the slow client when this call ends.
    assert_eq!(weir.get("/").await.status, 200);

    client.send("OPFIND / HTTP/1.1\r\nhost: localhost\r\n\r\n").await;
    client.read_through("answered").await;
    assert_eq!(tool.seen()[1].method, "PROPFIND");
}

#[tokio::test]
async fn an_idle_connection_is_closed_but_one_that_awaits_its_answer_is_not() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"header_timeout": "500ms"})).await;
    let request = "GET / HTTP/1.1\r\nhost: localhost\r\n\r\n";
    let patient = Peer::client(weir.client.address, request).await;
    let mut peer = tool.accept().await;
    assert!(Peer::client(weir.client.address, "").await.is_dropped().await);

    peer.send("HTTP/1.1 200 OK\r\ncontent-length: 8\r\n\r\nanswered").await;
    assert_contains(&patient.rest().await, "\r\n\r\nanswered");
}

#[tokio::test]
async fn an_http2_connection_that_asks_for_nothing_is_closed() {
    let tool = Upstream::answering("answered").await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"header_timeout": "200ms"})).await;

    Peer::client(weir.client.address, [PREFACE, EMPTY_SETTINGS].concat()).await.rest().await;
    assert!(tool.seen().is_empty());
}

async fn assert_a_client_that_stops_reading_is_dropped(connect: fn(SocketAddr) -> Client) {
    let (home, tool) = (Home::with_policy(json!({"mode": "off"})), Script::listen().await);
    let weir = home.proxy_with_limits(&tool.url, json!({"send_timeout": "200ms"})).await;
    let answer = async {
        let mut peer = tool.accept().await;
        peer.begin().await;
        peer.repeat_until_dropped(&"a".repeat(64 * 1024)).await;
    };

    let client = connect(weir.client.address);
    let (unread, ()) = tokio::join!(client.call("/").open(), answer);
    assert_eq!(unread.as_ref().unwrap().status(), 200);
    assert_eq!(weir.stop().await[0]["reason"], "abandoned");
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped() {
    assert_a_client_that_stops_reading_is_dropped(Client::new).await;
}

#[tokio::test]
async fn an_http2_client_that_stops_reading_is_dropped() {
    assert_a_client_that_stops_reading_is_dropped(Client::http2).await;
}

#[tokio::test]
async fn a_result_that_trickles_for_ever_times_out() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"body_timeout": "100ms"})).await;
    let answer = async {
        let mut peer = tool.accept().await;
        peer.begin().await;
        peer.repeat_until_dropped(".").await;
    };

    assert_eq!(tokio::join!(weir.get("/"), answer).0.problem(504), "upstream_timeout");
}

#[tokio::test]
async fn a_result_that_stalls_times_out_before_it_counts_as_idle() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"body_timeout": "100ms"})).await;
    let waiting = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.begin().await;

    assert_eq!(waiting.await.unwrap().problem(504), "upstream_timeout");
}

#[tokio::test]
async fn an_mcp_reply_that_stalls_becomes_an_error() {
    let server = Script::listen().await;
    let weir = limited(&Home::new(), "mcp", &server.url, json!({"body_timeout": "500ms"})).await;
    let waiting = tokio::spawn(weir.call("/").post(call(1, "t", json!({}))).send());
    let (_, mut peer) = server.receive().await;
    peer.begin().await;
    peer.chunk("{").await;

    assert_error(&waiting.await.unwrap().json(), 1);
    assert_eq!(weir.stop().await[0]["reason"], "upstream_timeout");
}

#[tokio::test]
async fn a_held_request_that_stalls_is_refused() {
    let server = Upstream::answering("unreached").await;
    for (kind, target) in [
        ("mcp", "POST /"),
        ("provider", "POST /v1/messages"),
        ("http", "POST /_weir/mcp"),
        ("http", "PUT /_weir/sessions/s/ledger"),
    ] {
        let weir = limited(&Home::new(), kind, &server.url, json!({"body_timeout": "100ms"})).await;
        let head = "host: localhost\r\ncontent-type: application/json\r\ncontent-length: 9";
        let start = format!("{target} HTTP/1.1\r\n{head}\r\n\r\n{{");

        let answer = Peer::client(weir.client.address, start).await.rest().await;
        assert!(answer.starts_with("HTTP/1.1 400"), "{target}: {answer}");
    }
    assert!(server.seen().is_empty());
}

#[tokio::test]
async fn a_long_event_that_stalls_becomes_an_error() {
    let server = Script::listen().await;
    let weir = limited(&Home::new(), "mcp", &server.url, json!({"body_timeout": "200ms"})).await;
    let post = weir.call("/").post(call(1, "t", json!({})));
    let (mut events, mut peer) = Events::open(&server, post).await;
    peer.chunk(format!("data: {}", "a".repeat(70_000))).await;

    assert_error(&events.message().await, 1);
    assert_eq!(weir.stop().await[0]["reason"], "upstream_timeout");
}
