//! Neither a client nor an upstream can make Weir call a host that is not in its config.

use serde_json::json;

use crate::support::rpc::call;
use crate::support::{Events, Home, MESSAGES, Peer, Script, Upstream, Weir, history};

#[tokio::test]
async fn no_form_of_request_names_the_host() {
    let (tool, stranger) = (Upstream::answering("tool").await, Upstream::answering("no").await);
    let host = stranger.address;
    for kind in ["http", "mcp", "provider"] {
        let route = json!({"name": "tool", "kind": kind, "prefix": "/t", "upstream": tool.url});
        let weir = Home::new().serve_config(json!({"routes": [route]})).await;

        for (target, status) in [
            (format!("GET http://{host}/t/a"), 200),
            (format!("GET /t//{host}/a"), 200),
            (format!("GET /t/http://{host}/a"), 200),
            (format!("GET /t?@{host}/a"), 200),
            (format!("GET /t@{host}/a"), 404),
            (format!("GET //{host}/t"), 404),
            (format!("CONNECT {host}"), 426),
        ] {
            let fields = format!("host: {host}\r\nx-forwarded-host: {host}\r\nconnection: close");
            let request = format!("{target} HTTP/1.1\r\n{fields}\r\n\r\n");
            let answer = Peer::client(weir.client.address, request).await.rest().await;
            assert!(answer.starts_with(&format!("HTTP/1.1 {status}")), "{kind} {target}: {answer}");
        }
    }
    assert!(stranger.seen().is_empty());
    assert!(tool.seen().iter().all(|seen| seen.headers["host"] == tool.address.to_string()));
}

#[tokio::test]
async fn a_proxy_in_the_environment_is_not_used() {
    let (tool, stranger) = (Upstream::answering("tool").await, Upstream::answering("no").await);
    let home = Home::new();
    let mut command = home.serve_command(&format!("--upstream {}", tool.url));
    command.envs(["http_proxy", "HTTP_PROXY", "ALL_PROXY"].map(|name| (name, &stranger.url)));

    assert_eq!(Weir::start(&home, &mut command).await.get("/").await.text(), "tool");
    assert!(stranger.seen().is_empty());
}

#[tokio::test]
async fn a_redirect_that_only_resembles_a_listed_host_is_not_followed() {
    let (listed, stranger) = (Upstream::answering("listed").await, Upstream::answering("no").await);
    let tool = Script::listen().await;
    let route = json!({"name": "tool", "upstream": tool.url, "follow_hosts": [listed.address]});
    let weir = Home::new().serve_config(json!({"routes": [route]})).await;
    let redirect = async |to: String| {
        let head = format!("302 Found\r\nlocation: {to}");
        tool.exchange_as(weir.call("/"), &head, "").await.1.status
    };

    let (good, bad) = (listed.address, stranger.address);
    for to in [
        format!("http://{good}@{bad}/"),
        format!("//{bad}/{good}"),
        format!("http://{bad}#@{good}"),
    ] {
        assert_eq!(redirect(to).await, 302);
    }
    assert_eq!(redirect(listed.url.clone()).await, 200);
    assert!(stranger.seen().is_empty());
}

#[tokio::test]
async fn a_redirect_from_a_server_or_a_provider_is_handed_back() {
    let (server, stranger) = (Script::listen().await, Upstream::answering("no").await);
    let head = format!("307 Moved\r\nlocation: {}", stranger.url);
    for (kind, body) in
        [("mcp", call(1, "t", json!({})).to_string()), ("provider", history("t", &[]))]
    {
        let weir = Home::new().proxy(&format!("{} --kind {kind}", server.url)).await;
        let (_, reply) = server.exchange_as(weir.call(MESSAGES).post(body), &head, "").await;
        assert_eq!(reply.status, 307, "{kind}");
    }
    assert!(stranger.seen().is_empty());
}

#[tokio::test]
async fn an_mcp_endpoint_on_another_host_stays_on_the_upstream() {
    let (server, stranger) = (Script::listen().await, Upstream::answering("no").await);
    let weir = Home::new().proxy_mcp(&server.url).await;
    let (mut events, mut peer) = Events::open(&server, weir.call("/sse").listening()).await;
    peer.chunk(format!("event: endpoint\ndata: {}/messages\n\n", stranger.url)).await;
    assert_eq!(events.through("\n\n").await, "event: endpoint\ndata: /messages\n\n");

    let post = weir.call("/messages").post(call(1, "t", json!({})));
    assert_eq!(server.exchange_as(post, "202 Accepted", "").await.0.target(), "/messages");
    assert!(stranger.seen().is_empty());
}
