//! Compressed results are budgeted by their decoded size.

use axum::Router;
use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use serde_json::json;
use tokio::net::TcpStream;

use crate::support::codings::encode;
use crate::support::pages::{content, joined, notice};
use crate::support::samples::{array, prose};
use crate::support::{CAP, Home, Reply, Upstream, assert_includes, within};

async fn encoded_as(coding: &'static str, body: Vec<u8>) -> Upstream {
    Upstream::answering(([("content-encoding", coding)], body)).await
}

#[tokio::test]
async fn length_and_encoding_describe_the_bytes_sent() {
    let mirror = async |headers: HeaderMap, body: Bytes| {
        let status = StatusCode::from_bytes(headers["x-status"].as_bytes()).unwrap();
        (status, [("content-encoding", headers["x-coding"].clone())], body)
    };
    let tool = Upstream::start(Router::new().fallback(mirror)).await;
    let weir = Home::new().proxy(&tool.url).await;

    // On a single connection with no pool to reconnect it, a wrong length breaks the next exchange.
    let stream = TcpStream::connect(weir.client.address).await.unwrap();
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    let mut exchange = async |coding: &str, status: u16, body: &[u8]| {
        let request = http::Request::post("/")
            .header("host", weir.client.address.to_string())
            .header("accept-encoding", coding)
            .header("x-coding", coding)
            .header("x-status", status)
            .body(axum::body::Body::from(body.to_vec()));
        sender.ready().await.unwrap();
        let response = within("a response", sender.send_request(request.unwrap())).await;
        let reply = Reply::read(response.unwrap()).await;
        assert_eq!(reply.status, status);
        assert_eq!(reply.header("content-length"), reply.body.len().to_string());
        reply
    };

    for coding in ["gzip", "deflate", "br", "zstd"] {
        let (small, large) = (encode(coding, prose(20)).await, encode(coding, prose(200)).await);
        assert!(large.len() < CAP, "only its decoded size may be over the cap");
        for status in [200, 404, 429] {
            let cut = exchange(coding, status, &large).await;
            assert_eq!((cut.decision(), cut.find_header("content-encoding")), ("cut", None));
            cut.assert_page();
            if status == 200 {
                assert_eq!(joined(&weir.pages_from(cut).await), prose(200), "{coding}");
            }

            let whole = exchange(coding, status, &small).await;
            assert_eq!((whole.decision(), whole.header("content-encoding")), ("pass", coding));
            assert_eq!(whole.body, small);
        }
    }
}

#[tokio::test]
async fn every_member_of_a_gzip_stream_counts() {
    let members = [encode("gzip", prose(2)).await, encode("gzip", prose(200)).await];
    let tool = encoded_as("gzip", members.concat()).await;
    let weir = Home::new().proxy(&tool.url).await;

    assert_eq!(joined(&weir.pages_from(weir.get("/").await).await), prose(2) + &prose(200));
}

#[tokio::test]
async fn observe_measures_the_decoded_result_and_sends_the_encoded_one() {
    let body = encode("zstd", array(500)).await;
    let tool = encoded_as("zstd", body.clone()).await;
    let weir = Home::with_policy(json!({"mode": "observe"})).proxy(&tool.url).await;

    assert_eq!(weir.get("/").await.body, body);
    let requested = json!({"bytes": array(500).len(), "items": 500});
    assert_includes(&weir.stop().await[0], &json!({"decision": "cut", "requested": requested}));
}

#[tokio::test]
async fn a_result_that_cannot_be_decoded_does_not_pass() {
    let gzip = encode("gzip", prose(2000)).await;
    for (coding, body) in [
        ("gzip", gzip[..gzip.len() / 2].to_vec()),
        ("gzip", b"not gzip at all".to_vec()),
        ("compress", gzip),
    ] {
        let tool = encoded_as(coding, body).await;
        let reply = Home::new().proxy(&tool.url).await.get("/").await;
        reply.problem(502);
        assert_eq!(reply.decision(), "error");
    }
}

#[tokio::test]
async fn decoding_stops_at_the_limit() {
    let tool = encoded_as("zstd", encode("zstd", "again ".repeat(2_000_000)).await).await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"result_bytes": 12_000})).await;

    let pages = weir.pages_from(weir.get("/").await).await;
    assert!(notice(pages[0].text()).contains("stopped reading"), "{}", pages[0].text());
    assert_eq!(pages.iter().map(|page| content(page.text()).len()).sum::<usize>(), 12_000);
}
