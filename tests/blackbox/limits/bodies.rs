//! Bodies that outgrow the memory they share, and then the disk.

use std::fs;

use serde_json::{Value, json};

use super::limited;
use crate::support::codings::encode;
use crate::support::pages::{content, notice, token};
use crate::support::rpc::{assert_error, call, notification, page, response, said};
use crate::support::samples::{prose, prose_lines};
use crate::support::{
    Events, Home, MESSAGES, Provider, Script, Upstream, Weir, assert_contains, event, history,
    within,
};

/// About 300 KiB of prose: enough that a body must draw on the shared `in_flight_bytes`.
const LINES: usize = 5000;

fn no_memory() -> Value {
    json!({"in_flight_bytes": "1KiB"})
}

fn no_room() -> Value {
    json!({"in_flight_bytes": "1KiB", "spool_bytes": "1KiB"})
}

fn exempting() -> Home {
    let exemption =
        json!({"tool": "default", "reason": "whole", "owner": "platform", "expires": "2999-01-01"});
    Home::with_policy(json!({"exemptions": [exemption]}))
}

async fn assert_stored_to_its_end(weir: &Weir, page: &str) {
    let last = weir.get(&format!("/_weir/continue/{}?lines={LINES}", token(page))).await;
    assert_eq!(content(last.text()), prose_lines(LINES..=LINES));
}

#[tokio::test]
async fn with_no_memory_a_result_goes_to_the_disk_and_loses_nothing() {
    let (home, tool) = (Home::new(), Script::listen().await);
    let weir = home.proxy_with_limits(&tool.url, no_memory()).await;
    let spooled = || fs::read_dir(home.path("state/spool")).map_or(0, Iterator::count);
    let waiting = tokio::spawn(weir.call("/").send());
    let mut peer = tool.accept().await;
    peer.begin().await;
    peer.chunk(prose(LINES)).await;
    within("a spool file", async {
        while spooled() == 0 {
            tokio::task::yield_now().await;
        }
    })
    .await;

    peer.finish().await;
    assert_stored_to_its_end(&weir, waiting.await.unwrap().text()).await;
    weir.stop().await;
    assert_eq!(spooled(), 0);
}

#[tokio::test]
async fn with_no_memory_what_passes_is_untouched() {
    let tool = Script::listen().await;
    let weir = exempting().proxy_with_limits(&tool.url, no_memory()).await;
    let zipped = encode("gzip", prose(LINES)).await;

    for (head, body) in
        [("200 OK", prose(LINES).into_bytes()), ("200 OK\r\ncontent-encoding: gzip", zipped)]
    {
        let (_, reply) = tool.exchange_as(weir.call("/"), head, &body).await;
        assert!(reply.body == body, "{head}");
    }
}

#[tokio::test]
async fn with_no_memory_a_provider_request_is_cut_and_stored() {
    let provider = Provider::start().await;
    let weir = provider.behind_config(&Home::new(), json!({"limits": no_memory()})).await;

    let page = provider.reads(weir.call(MESSAGES), "t", &prose(LINES)).await;
    assert_stored_to_its_end(&weir, &page).await;
}

#[tokio::test]
async fn with_no_memory_long_mcp_events_are_put_together_from_their_pieces() {
    let server = Script::listen().await;
    let weir = limited(&Home::new(), "mcp", &server.url, no_memory()).await;
    let progress = event(notification("notifications/message", json!({"data": prose(LINES)})));
    let reply = event(response(1, said(&prose(LINES))));

    for (ending, size) in [("\n", 997), ("\r\n", 65_537), ("\r", 30_011)] {
        let post = weir.call("/").post(call(1, "t", json!({})));
        let (events, mut peer) = Events::open(&server, post).await;
        let [progress, reply] = [&progress, &reply].map(|event| event.replace('\n', ending));
        let send = async {
            for event in [&progress, &reply] {
                let (start, end) = event.as_bytes().split_at(event.len() - 4);
                for piece in start.chunks(size).chain(end.chunks(1)) {
                    peer.chunk(piece).await;
                }
            }
            peer.finish().await;
        };

        let (stream, ()) = tokio::join!(events.rest(), send);
        let rest = stream.strip_prefix(&progress).expect("the notification is untouched");
        let [cut] = Events::messages(rest).try_into().unwrap();
        assert_stored_to_its_end(&weir, page(&cut["result"])).await;
    }
}

#[tokio::test]
async fn a_result_that_outgrows_the_spool_says_so_and_gives_the_room_back() {
    let tool = Script::listen().await;
    let limits = json!({"in_flight_bytes": "1KiB", "spool_bytes": "400KiB"});
    let weir = Home::new().proxy_with_limits(&tool.url, limits).await;

    let (_, short) = tool.exchange_as(weir.call("/"), "200 OK", prose(4 * LINES)).await;
    short.assert_page();
    assert!(content(short.text()).starts_with(&prose(10)));
    assert_contains(notice(short.text()), "out of storage");
    for _ in 0..3 {
        let (_, whole) = tool.exchange_as(weir.call("/"), "200 OK", prose(LINES)).await;
        assert_stored_to_its_end(&weir, whole.text()).await;
    }
}

#[tokio::test]
async fn with_no_room_an_exempt_result_is_not_passed_off_as_whole() {
    let tool = Upstream::answering(prose(LINES)).await;
    let weir = exempting().proxy_with_limits(&tool.url, no_room()).await;

    let reply = weir.get("/").await;
    assert_eq!((reply.decision(), content(reply.text())), ("deny", ""));
}

#[tokio::test]
async fn with_no_room_a_large_mcp_reply_is_an_error_and_small_ones_go_on() {
    let server = Script::listen().await;
    let weir = limited(&Home::new(), "mcp", &server.url, no_room()).await;
    let post = || weir.call("/").post(call(1, "t", json!({})));

    assert_error(&server.exchange(post(), response(1, said(&prose(LINES)))).await.1.json(), 1);
    let answer = response(1, said("ok"));
    assert_eq!(server.exchange(post(), &answer).await.1.json(), answer);
}

#[tokio::test]
async fn with_no_room_a_large_turn_is_refused_and_small_ones_go_on() {
    let provider = Provider::start().await;
    let weir = provider.behind_config(&Home::new(), json!({"limits": no_room()})).await;
    // The body is compressed so that the client finishes sending it before the refusal comes.
    let large = encode("gzip", history("t", &[&prose(LINES)])).await;

    let post = weir.call(MESSAGES).method("POST").header("content-encoding", "gzip");
    assert_eq!(post.body(large).send().await.status, 503);
    assert_eq!(provider.reads(weir.call(MESSAGES), "t", "small").await, "small");
    assert_eq!(provider.bodies().len(), 1);
}

#[tokio::test]
async fn with_no_room_off_and_observe_pass_every_message() {
    let (provider, server) = (Provider::start().await, Script::listen().await);
    let (request, answer) = (history("t", &[&prose(LINES)]), response(1, said(&prose(LINES))));
    for mode in ["off", "observe"] {
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = provider.behind_config(&home, json!({"limits": no_room()})).await;
        assert!(provider.receives(weir.call(MESSAGES).post(&request)).await == request, "{mode}");

        let weir = limited(&home, "mcp", &server.url, no_room()).await;
        let post = weir.call("/").post(call(1, "t", json!({})));
        assert!(server.exchange(post, &answer).await.1.json() == answer, "{mode}");
    }
}

#[tokio::test]
async fn a_long_event_that_fills_the_spool_passes_in_observe_and_fails_in_enforce() {
    let server = Script::listen().await;
    let reply = event(response(1, said(&prose(LINES))));
    for (mode, spool_bytes) in [("observe", "1KiB"), ("observe", "200KiB"), ("enforce", "200KiB")] {
        let limits = json!({"in_flight_bytes": "1KiB", "spool_bytes": spool_bytes});
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = limited(&home, "mcp", &server.url, limits).await;
        let post = weir.call("/").post(call(1, "t", json!({})));
        let (events, mut peer) = Events::open(&server, post).await;

        if mode == "enforce" {
            let send = async {
                peer.chunk("data: ").await;
                peer.repeat_until_dropped(&"a".repeat(9973)).await;
            };
            let (stream, ()) = tokio::join!(events.rest(), send);
            assert_error(&Events::messages(&stream)[0], 1);
            assert_eq!(weir.stop().await[0]["reason"], "store_unavailable");
        } else {
            let send = async {
                for piece in reply.as_bytes().chunks(9973) {
                    peer.chunk(piece).await;
                }
                peer.finish().await;
            };
            assert!(tokio::join!(events.rest(), send).0 == reply, "{spool_bytes}");
        }
    }
}

#[tokio::test]
async fn what_the_meter_cannot_read_yet_is_held_within_the_shared_bounds() {
    let chunk = json!({
        "candidates": [{"content": {"parts": [{"text": prose(4 * LINES)}]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 7, "candidatesTokenCount": 9},
    });
    let streams = [
        ("200 OK\r\ncontent-type: application/json", json!([chunk]).to_string()),
        ("200 OK\r\ncontent-type: text/event-stream", event(&chunk)),
    ];
    for (limits, is_read) in [(no_memory(), true), (no_room(), false)] {
        let (home, provider) = (Home::new(), Script::listen().await);
        let route =
            json!({"name": "model", "prefix": "/", "kind": "provider", "upstream": provider.url});
        let weir = home.serve_config(json!({"limits": limits, "routes": [route]})).await;
        for (head, stream) in &streams {
            let call = weir.call("/v1beta/models/gemini:streamGenerateContent").post("{}");
            assert!(provider.exchange_as(call, head, stream).await.1.text() == stream);
        }
        weir.stop().await;
        let receipts = home.receipts("usage");
        let reported: Vec<_> = receipts.iter().map(|it| it["tokens"]["output"] == 9).collect();
        assert_eq!(reported, [is_read; 2]);
    }
}
