//! Protocol versions, TLS and connections.

use axum::Router;
use axum::body::Body;
use bytes::Bytes;
use http::Version;
use http_body_util::channel::Channel;
use serde_json::json;

use crate::support::pages::joined;
use crate::support::samples::prose;
use crate::support::{Client, Home, Peer, Script, Upstream};

fn echo() -> Router {
    Router::new().fallback(async |body: String| body)
}

#[tokio::test]
async fn either_side_may_speak_either_version() {
    for upstream_version in [Version::HTTP_11, Version::HTTP_2] {
        let tool = Upstream::start(echo()).await;
        let http2 = upstream_version == Version::HTTP_2;
        let route = json!({"name": "tool", "upstream": tool.url, "http2": http2});
        let mut weir = Home::new().serve_config(json!({"routes": [route]})).await;

        let address = weir.client.address;
        for (client, version) in
            [(Client::new(address), Version::HTTP_11), (Client::http2(address), Version::HTTP_2)]
        {
            weir.client = client;
            let first = weir.call("/").method("POST").body(prose(200)).send().await;
            assert_eq!(first.version, version);
            assert_eq!(joined(&weir.pages_from(first).await), prose(200));
            assert_eq!(tool.seen().pop().unwrap().version, upstream_version);
        }
    }
}

#[tokio::test]
async fn tls_negotiates_its_version_with_a_trusted_upstream() {
    for (protocol, version) in [("http/1.1", Version::HTTP_11), ("h2", Version::HTTP_2)] {
        let (tool, certificate) = Upstream::start_tls(echo(), protocol).await;
        let home = Home::new();
        home.write("ca.pem", certificate);
        let routes = json!([
            {"name": "trusting", "prefix": "/trusting", "upstream": tool.url, "ca_file": "ca.pem"},
            {"name": "wary", "prefix": "/wary", "upstream": tool.url},
        ]);
        let weir = home.serve_config(json!({"routes": routes})).await;

        let reply = weir.call("/trusting").method("POST").body("over tls").send().await;
        assert_eq!(reply.text(), "over tls");
        weir.get("/wary").await.problem(502);
        assert_eq!(tool.only_request().version, version);
    }
}

#[tokio::test]
async fn calls_share_a_connection_to_the_upstream() {
    let tool = Upstream::start(echo()).await;
    let weir = Home::new().proxy(&tool.url).await;
    for lines in [1, 500].repeat(5) {
        assert_eq!(weir.call("/").method("POST").body(prose(lines)).send().await.status, 200);
    }

    // A call may race its predecessor's connection back to the pool, and open a spare.
    let mut peers: Vec<_> = tool.seen().iter().map(|request| request.peer).collect();
    peers.sort_unstable();
    peers.dedup();
    assert!(peers.len() <= 2, "{peers:?}");
}

#[tokio::test]
async fn an_idle_connection_that_the_tool_closed_fails_no_call() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    for body in ["first", "second"] {
        let reply = tokio::spawn(weir.call("/run?dry").method("POST").body(body).send());
        let (request, mut peer) = tool.receive().await;
        assert_eq!((request.target(), request.body.as_str()), ("/run?dry", body));
        assert_eq!(request.header("host"), tool.url.strip_prefix("http://"));
        peer.send("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok").await;
        assert_eq!(reply.await.unwrap().text(), "ok");
        peer.leave().await;
    }
}

#[tokio::test]
async fn a_connection_that_spoke_http_1_0_is_not_used_again() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.send("HTTP/1.0 200 OK\r\nconnection: keep-alive\r\ncontent-length: 2\r\n\r\nok").await;
    assert_eq!(reply.await.unwrap().text(), "ok");

    let (mut writer, body) = Channel::<Bytes>::new(1);
    let _reply = tokio::spawn(weir.call("/").method("POST").body(Body::new(body)).send());
    writer.send_data("of unknown length".into()).await.unwrap();
    tool.accept().await.read_through("of unknown length").await;
}

#[tokio::test]
async fn a_refusal_of_an_upload_reaches_a_client_that_sends_all_before_it_reads() {
    const SIZE: usize = 16 << 20;
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let head = format!("POST / HTTP/1.1\r\nhost: localhost\r\ncontent-length: {SIZE}\r\n\r\n");
    // Whether Weir first meets the answer or the hang-up is a race, so it runs many times.
    for _ in 0..20 {
        let upload = Peer::client(weir.client.address, [head.as_bytes(), &vec![0; SIZE]].concat());
        let refuse = async {
            let answer =
                "HTTP/1.1 413 Too Large\r\nconnection: close\r\ncontent-length: 2\r\n\r\nno";
            tool.accept().await.send(answer).await;
        };
        let answer = tokio::join!(upload, refuse).0.rest().await;
        assert!(answer.starts_with("HTTP/1.1 413") && answer.ends_with("no"), "{answer}");
    }
}

#[tokio::test]
async fn a_request_body_reaches_the_tool_as_it_is_written() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let (mut writer, body) = Channel::<Bytes>::new(1);
    let reply = tokio::spawn(weir.call("/").method("POST").body(Body::new(body)).send());

    writer.send_data("first".into()).await.unwrap();
    let mut peer = tool.accept().await;
    peer.read_through("first").await;
    writer.send_data("second".into()).await.unwrap();
    drop(writer);
    peer.read_through("second\r\n0\r\n\r\n").await;

    peer.begin().await;
    peer.chunk("got both").await;
    peer.finish().await;
    assert_eq!(reply.await.unwrap().text(), "got both");
}

#[tokio::test]
async fn a_large_request_body_arrives_whole() {
    let count =
        async |body: Body| axum::body::to_bytes(body, usize::MAX).await.unwrap().len().to_string();
    let tool = Upstream::start(Router::new().fallback(count)).await;
    let weir = Home::new().proxy(&tool.url).await;

    let reply = weir.call("/").method("PUT").body(vec![7; 5_000_000]).send().await;
    assert_eq!(reply.text(), "5000000");
    assert_eq!(tool.only_request().headers["content-length"], "5000000");
}

#[tokio::test]
async fn an_upgrade_is_refused() {
    let tool = Upstream::answering("ok").await;
    let weir = Home::new().proxy(&tool.url).await;

    let call = weir.call("/").header("connection", "Upgrade").header("upgrade", "websocket");
    assert_eq!(call.send().await.problem(426), "upgrade_refused");
    assert!(tool.seen().is_empty());
}
