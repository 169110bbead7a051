//! Upstreams that refuse, stall, die or never stop, and clients that leave.

use http_body_util::BodyExt;
use serde_json::json;
use tokio::net::TcpSocket;

use crate::support::pages::{joined, notice};
use crate::support::samples::prose;
use crate::support::{Home, Reply, Script, Weir, assert_contains, assert_includes, within};

async fn assert_failed(weir: Weir, reply: &Reply, status: u16) {
    reply.problem(status);
    assert_eq!(reply.decision(), "error");
    let receipts = weir.stop().await;
    assert_eq!(receipts.len(), 1);
    assert_includes(
        &receipts[0],
        &json!({"id": reply.header("weir-receipt"), "decision": "error"}),
    );
}

#[tokio::test]
async fn a_refused_connection_is_a_bad_gateway() {
    // Bound but not listening, so that the port stays ours and refuses.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let weir = Home::new().proxy(&format!("http://{}", socket.local_addr().unwrap())).await;

    let reply = weir.get("/").await;
    assert_failed(weir, &reply, 502).await;
}

#[tokio::test]
async fn a_tool_that_never_answers_times_out() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"response_timeout": "100ms"})).await;

    let reply = weir.get("/").await;
    assert_failed(weir, &reply, 504).await;
}

#[tokio::test]
async fn a_body_that_stalls_times_out() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy_with_limits(&tool.url, json!({"idle_timeout": "100ms"})).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.begin().await;
    peer.chunk("and then").await;

    assert_failed(weir, &reply.await.unwrap(), 504).await;
}

#[tokio::test]
async fn a_tool_that_dies_or_babbles_is_a_bad_gateway() {
    let large = prose(500);
    for answer in [
        String::new(),
        "this is not HTTP\r\n\r\n".to_owned(),
        "HTTP/1.1 200 OK\r\ncontent-length: 100\r\n\r\nshort".to_owned(),
        format!(
            "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n{:x}\r\n{large}\r\n",
            large.len()
        ),
    ] {
        let tool = Script::listen().await;
        let weir = Home::new().proxy(&tool.url).await;
        let reply = tokio::spawn(weir.call("/").send());
        tool.accept().await.send(answer).await;

        assert_failed(weir, &reply.await.unwrap(), 502).await;
    }
}

#[tokio::test]
async fn a_request_that_reached_the_tool_is_not_sent_again() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.send("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok").await;
    assert_eq!(reply.await.unwrap().text(), "ok");

    // A second attempt would go unanswered, so only giving up can produce a reply.
    let reply = tokio::spawn(weir.call("/").send());
    tokio::select! {
        _ = peer.read_through("\r\n\r\n") => drop(peer),
        spare = tool.accept() => drop(spare),
    }
    reply.await.unwrap().problem(502);
}

#[tokio::test]
async fn a_streamed_body_that_breaks_off_breaks_the_connection() {
    for mode in ["off", "observe"] {
        let tool = Script::listen().await;
        let weir = Home::with_policy(json!({"mode": mode})).proxy(&tool.url).await;
        let (response, peer) = tool.stream(weir.call("/"), "half").await;

        drop(peer);
        assert!(within("the break", response.collect()).await.is_err(), "{mode}");
        assert_eq!(weir.stop().await[0]["decision"], "error", "{mode}");
    }
}

#[tokio::test]
async fn a_client_that_leaves_frees_the_tool_and_leaves_a_receipt() {
    for mode in ["observe", "enforce"] {
        let tool = Script::listen().await;
        let weir = Home::with_policy(json!({"mode": mode})).proxy(&tool.url).await;
        let reply = tokio::spawn(weir.call("/").send());
        let mut peer = tool.accept().await;
        peer.begin().await;
        peer.chunk("half").await;

        reply.abort();
        assert!(peer.is_dropped().await, "{mode}");
        assert_eq!(weir.stop().await[0]["decision"], "error", "{mode}");
    }
}

#[tokio::test]
async fn a_result_that_never_ends_is_read_up_to_the_limit() {
    let tool = Script::listen().await;
    let weir =
        Home::new().proxy_with_limits(&tool.url, json!({"result_bytes": prose(200).len()})).await;
    let reply = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.begin().await;
    peer.chunk(prose(300)).await;

    let pages = weir.pages_from(reply.await.unwrap()).await;
    assert_eq!(joined(&pages), prose(200));
    for page in [&pages[0], &pages[pages.len() - 1]] {
        assert_contains(notice(page.text()), "stopped reading");
    }
    assert!(peer.is_dropped().await);
}
