//! Replies that come as events: live, resumed, or on the older transport's one stream.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::pages::{content, token};
use crate::support::rpc::{call, modern, notification, page, request, response, said};
use crate::support::samples::{prose, prose_lines};
use crate::support::{EVENT_STREAM, Events, Home, Script, assert_contains, event};

fn tail_for_build() -> Home {
    Home::with_policy(json!({"rules": [{"tool": "build", "view": "tail"}]}))
}

#[track_caller]
fn assert_tail(reply: &Value) {
    assert!(content(page(&reply["result"])).ends_with("day 200, and then it fell.\n"), "{reply}");
}

#[tokio::test]
async fn line_ends_and_chunks_make_no_difference() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));
    let mut shown = Vec::new();

    for line_end in ["\n", "\r\n", "\r"] {
        let before = "id: 1\ndata:\n\n: waiting\n\n".replace('\n', line_end);
        let fields = ["id: 2", ": kept", "retry: 50", "event: message"];
        let framed = |result: Value| {
            let data =
                format!("data: {{\"jsonrpc\":\"2.0\",\"id\":1,\ndata: \"result\":{result}}}");
            before.clone() + &format!("{}\n{data}\n\n", fields.join("\n")).replace('\n', line_end)
        };
        let (small, large) = (framed(said("café")), framed(said(&prose(70))));
        // Chunks of one byte split the stream at every offset.
        for chunk in [1, 7, large.len()] {
            let mut relayed = Vec::new();
            for stream in [&small, &large] {
                let (events, mut peer) = Events::open(&server, post()).await;
                for chunk in stream.as_bytes().chunks(chunk) {
                    peer.chunk(chunk).await;
                }
                peer.finish().await;
                relayed.push(events.rest().await);
            }
            assert_eq!(relayed[0], small);
            let last = relayed[1].strip_prefix(&before).unwrap();
            for field in fields {
                assert!(last.split(['\r', '\n']).any(|line| line == field), "{field} in {last:?}");
            }
            let [cut] = Events::messages(&relayed[1]).try_into().unwrap();
            shown.push(content(page(&cut["result"])).to_owned());
        }
    }
    assert!(prose(70).starts_with(&shown[0]) && shown.iter().all(|it| *it == shown[0]));
}

#[tokio::test]
async fn a_server_may_wait_for_the_client_to_answer_its_ping() {
    let server = Script::listen().await;
    let weir = tail_for_build().proxy_mcp(&server.url).await;
    let post = |message| weir.call("/").header("mcp-session-id", "s").post(message);
    let (mut events, mut peer) = Events::open(&server, post(call(1, "build", json!({})))).await;

    let ping = event(request(1, "ping", json!({})));
    for sent in [": alive\n", &ping, &ping.replace('\n', "\r")] {
        peer.chunk(sent).await;
        assert_eq!(events.through(sent).await, sent);
    }
    let (seen, accepted) =
        server.exchange_as(post(response(1, json!({}))), "202 Accepted", "").await;
    assert_eq!((seen.json(), accepted.status), (response(1, json!({})), 202));

    peer.chunk(event(response(1, said(&prose(200))))).await;
    assert_tail(&events.message().await);
}

#[tokio::test]
async fn a_result_on_a_resumed_stream_keeps_its_tools_rule() {
    let server = Script::listen().await;
    let weir = tail_for_build().proxy_mcp(&server.url).await;
    let of = |session| weir.call("/").header("mcp-session-id", session);
    let primer = "id: e1\nretry: 10\ndata:\n\n";
    for (session, tool) in [("ann", "build"), ("bob", "read")] {
        let post = of(session).post(call(1, tool, json!({})));
        assert_eq!(server.exchange_as(post, EVENT_STREAM, primer).await.1.text(), primer);
    }

    let rest = format!("id: e2\n{}", event(response(1, said(&prose(200)))));
    let resume = async |session| {
        let get = of(session).listening().header("last-event-id", "e1");
        let (seen, reply) = server.exchange_as(get, EVENT_STREAM, &rest).await;
        assert_eq!(seen.header("last-event-id"), Some("e1"));
        Events::messages(reply.text()).remove(0)
    };
    assert_tail(&resume("ann").await);
    // A server replays an event for as long as the client asks for it.
    assert_tail(&resume("ann").await);
    for session in ["bob", "from-before-a-restart"] {
        assert!(content(page(&resume(session).await["result"])).starts_with(&prose(5)));
    }
}

#[tokio::test]
async fn clients_without_a_session_may_use_the_same_id_at_once() {
    let server = Script::listen().await;
    let weir = tail_for_build().proxy_mcp(&server.url).await;
    let open = |tool| Events::open(&server, weir.call("/").post(call(1, tool, json!({}))));
    let (mut build, mut read) = (open("build").await, open("read").await);

    let answer = event(response(1, said(&prose(200))));
    build.1.chunk(&answer).await;
    assert_tail(&build.0.message().await);
    read.1.chunk(&answer).await;
    assert!(page(&read.0.message().await["result"]).starts_with(&prose(5)));
}

#[tokio::test]
async fn the_older_transport_works_under_a_prefix() {
    let server = Script::listen().await;
    let route = json!({"name": "old", "kind": "mcp", "prefix": "/old", "upstream": server.url});
    let weir = tail_for_build().serve_config(json!({"routes": [route]})).await;

    for (origin, target) in [("", "/messages?session=1"), (&*server.url, "/messages/?session=2")] {
        let (mut events, mut peer) = Events::open(&server, weir.call("/old/sse").listening()).await;
        peer.chunk(format!("event: endpoint\ndata: {origin}{target}\n\n")).await;
        let endpoint = format!("/old{target}");
        assert_eq!(events.through("\n\n").await, format!("event: endpoint\ndata: {endpoint}\n\n"));

        let post = weir.call(&endpoint).post(call(1, "build", json!({})));
        let (seen, reply) = server.exchange_as(post, "202 Accepted", "Accepted").await;
        assert_eq!((seen.target(), reply.status, reply.text()), (target, 202, "Accepted"));
        peer.chunk(event(response(1, said(&prose(200))))).await;
        let cut = events.message().await;
        assert_tail(&cut);

        // Such a client reads every reply from its stream, Weir's own included.
        let query = json!({"token": token(page(&cut["result"])), "lines": "1-2"});
        assert_eq!(weir.call(&endpoint).post(call(2, "read_more", query)).send().await.status, 202);
        assert_eq!(content(page(&events.message().await["result"])), prose_lines(1..=2));
    }
}

#[tokio::test]
async fn hanging_up_closes_the_request_to_the_server() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let post = || weir.call("/").post(modern(call(1, "t", json!({}))));

    let (events, mut peer) = Events::open(&server, post()).await;
    drop(events);
    assert!(peer.is_dropped().await);

    let waiting = tokio::spawn(post().open());
    let (_, mut peer) = server.receive().await;
    waiting.abort();
    assert!(peer.is_dropped().await);
    let reasons: Vec<_> = weir.stop().await.iter().map(|it| it["reason"].clone()).collect();
    assert_eq!(reasons, ["abandoned"; 2]);
}

#[tokio::test]
async fn shutdown_waits_for_a_call_but_not_for_a_subscription() {
    let server = Script::listen().await;
    let weir = Home::new().proxy_mcp(&server.url).await;
    let listen = weir.call("/").post(modern(request(1, "subscriptions/listen", json!({}))));
    let (mut updates, mut subscription) = Events::open(&server, listen).await;
    let (_pushes, mut standing) = Events::open(&server, weir.call("/").listening()).await;
    let (mut events, mut peer) =
        Events::open(&server, weir.call("/").post(call(2, "t", json!({})))).await;
    let update = notification("notifications/resources/updated", json!({"uri": "file:///a"}));
    subscription.chunk(event(&update)).await;
    assert_eq!(updates.message().await, update);

    let began = Instant::now();
    weir.terminate();
    assert!(subscription.is_dropped().await && standing.is_dropped().await);
    peer.chunk(event(response(2, said(&prose(200))))).await;
    peer.finish().await;
    assert_contains(page(&events.message().await["result"]), "[weir:");
    assert_eq!(weir.exited().await[0]["decision"], "cut");
    assert!(began.elapsed() < Duration::from_secs(5));
}
