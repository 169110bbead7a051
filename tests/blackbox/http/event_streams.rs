//! Event streams flow live until the cap.

use hyper::body::Incoming;
use serde_json::json;

use crate::support::pages::{joined, token};
use crate::support::{
    CAP, Home, Peer, Reply, Script, Weir, assert_contains, assert_includes, next_bytes,
};

fn events(count: usize, line_end: &str) -> String {
    let event = |id| format!("id: {id}\n: kept\ndata: the water stands at {id}\n\n");
    (0..count).map(event).collect::<String>().replace('\n', line_end)
}

async fn open(weir: &Weir, tool: &Script) -> (http::Response<Incoming>, Peer) {
    let answer = async {
        let mut peer = tool.accept().await;
        peer.send("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n")
            .await;
        peer.send("transfer-encoding: chunked\r\n\r\n").await;
        peer
    };
    let (response, peer) = tokio::join!(weir.call("/").open(), answer);
    (response.unwrap(), peer)
}

async fn relayed(weir: &Weir, tool: &Script, stream: &str, chunk: usize) -> String {
    let (response, mut peer) = open(weir, tool).await;
    for chunk in stream.as_bytes().chunks(chunk) {
        peer.chunk(chunk).await;
    }
    peer.finish().await;
    Reply::read(response).await.text().to_owned()
}

#[tokio::test]
async fn each_event_arrives_before_the_next_is_sent() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let (mut response, mut peer) = open(&weir, &tool).await;
    for event in [": ping\n", "data: a\r\r", "data: b\r\n\r\n"] {
        peer.chunk(event).await;
        assert_eq!(next_bytes(&mut response, event.len()).await, event.as_bytes());
    }
}

#[tokio::test]
async fn a_stream_that_just_fits_is_untouched() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let stream = &events(200, "\n")[..CAP];
    assert_eq!(relayed(&weir, &tool, stream, 100).await, stream);
    assert_eq!(weir.stop().await[0]["decision"], "pass");
}

#[tokio::test]
async fn a_long_stream_ends_in_a_notice_and_pages_on_from_there() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    for line_end in ["\n", "\r\n", "\r"] {
        let stream = events(300, line_end);
        let mut cuts = Vec::new();
        for chunk in [7, 1000, stream.len()] {
            let sent = relayed(&weir, &tool, &stream, chunk).await;
            assert!(sent.len() <= CAP);
            let (flowed, last) = sent.split_once("event: weir\ndata: [weir: ").unwrap();
            assert!(flowed.ends_with(&line_end.repeat(2)) && last.ends_with("]\n\n"));
            let next = weir.get(&format!("/_weir/continue/{}", token(last))).await;
            assert_eq!(flowed.to_owned() + &joined(&weir.pages_from(next).await), stream);
            cuts.push(flowed.len());
        }
        assert_eq!(cuts, [cuts[0]; 3]);
    }
}

#[tokio::test]
async fn a_stream_that_never_ends_is_given_up_on() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"stream_timeout": "20ms"})).await;
    let (response, mut peer) = open(&weir, &tool).await;
    peer.chunk(events(300, "\n")).await;

    let sent = Reply::read(response).await;
    assert_contains(sent.text(), "(the stream had not ended)");
    assert!(peer.is_dropped().await);
    let expected = json!({"decision": "cut", "delivered": {"bytes": sent.body.len()}});
    assert_includes(&weir.stop().await[0], &expected);
}

#[tokio::test]
async fn a_stream_that_breaks_off_does_not_look_complete() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let (response, mut peer) = open(&weir, &tool).await;
    peer.chunk("data: a\n\n").await;
    drop(peer);
    assert!(http_body_util::BodyExt::collect(response.into_body()).await.is_err());
    assert_eq!(weir.stop().await[0]["reason"], "upstream_broke");
}
