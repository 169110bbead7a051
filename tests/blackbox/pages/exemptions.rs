//! Exemptions that are limited to one session, or to a number of calls.

use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::support::rpc::{call, page, response, said, with};
use crate::support::samples::prose;
use crate::support::{Home, Relay, Script, Upstream, assert_contains};

fn narrowed(key: &str, value: impl Into<Value>) -> Home {
    let exemption =
        json!({"tool": "default", "reason": "an audit", "owner": "ann", "expires": "2999-01-01"});
    Home::with_policy(json!({"exemptions": [with(exemption, key, value)]}))
}

#[tokio::test]
async fn a_session_is_named_by_a_header_or_a_prefix() {
    let tool = Upstream::answering(prose(200)).await;
    let weir = narrowed("session", "audit").proxy(&tool.url).await;
    for (get, decision) in [
        (weir.call("/a?b").header("weir-session", "audit"), "exempt"),
        (weir.call("/_weir/s/audit/a?b"), "exempt"),
        (weir.call("/a?b").header("weir-session", "audit-2"), "cut"),
        (weir.call("/_weir/s/other/a?b"), "cut"),
        (weir.call("/a?b"), "cut"),
    ] {
        let reply = get.send().await;
        assert_eq!(
            (reply.decision(), reply.text() == prose(200)),
            (decision, decision == "exempt")
        );
    }
    for seen in tool.seen() {
        assert_eq!((&*seen.target, seen.headers.get("weir-session")), ("/a?b", None));
    }
}

#[tokio::test]
async fn a_session_is_named_at_the_mcp_seam_too() {
    let (home, result) = (narrowed("session", "audit"), said(&prose(200)));
    for (flags, exempt) in [("--session audit", true), ("--session other", false), ("", false)] {
        let got = Relay::with_flags(&home, flags).await.call("default", result.clone()).await;
        assert_eq!(got == result, exempt, "{flags}");
    }

    let server = Script::listen().await;
    let weir = home.proxy_mcp(&server.url).await;
    for (path, exempt) in [("/_weir/s/audit/mcp", true), ("/mcp", false)] {
        let post = weir.call(path).post(call(1, "default", json!({})));
        let (seen, reply) = server.exchange(post, response(1, result.clone())).await;
        assert_eq!((seen.target(), reply.json()["result"] == result), ("/mcp", exempt));
    }
}

#[tokio::test]
async fn calls_are_counted_across_restarts_and_seams() {
    let (home, tool) = (narrowed("calls", 3), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&tool.url).await;
    assert_eq!(weir.get("/").await.decision(), "exempt");
    weir.stop().await;

    let mut relay = Relay::start(&home).await;
    assert_eq!(relay.call("default", said(&prose(200))).await, said(&prose(200)));

    let weir = home.proxy(&tool.url).await;
    let replies = (0..6).map(|_| weir.call("/").send()).collect::<JoinSet<_>>().join_all().await;
    assert_eq!(replies.iter().filter(|reply| reply.decision() == "exempt").count(), 1);
    assert_contains(page(&relay.call("default", said(&prose(200))).await), "[weir:");
}

#[tokio::test]
async fn observing_spends_no_calls() {
    let (home, tool) = (narrowed("calls", 1), Upstream::answering(prose(200)).await);
    let weir = home.proxy(&format!("{} --mode observe", tool.url)).await;
    weir.get("/").await;
    assert_eq!(weir.stop().await[0]["decision"], "exempt");

    let weir = home.proxy(&tool.url).await;
    assert_eq!(weir.get("/").await.decision(), "exempt");
    assert_eq!(weir.get("/").await.decision(), "cut");
}

#[tokio::test]
async fn an_exempt_mcp_result_over_the_ceiling_is_withheld() {
    let exemption =
        json!({"tool": "t", "reason": "whole", "owner": "ann", "expires": "2999-01-01"});
    let home = Home::with_policy(json!({"exemptions": [exemption], "ceiling": {"bytes": 20_000}}));
    let mut relay = Relay::start(&home).await;
    let twice = |lines| with(said(&prose(lines)), "structuredContent", json!({"a": prose(lines)}));
    assert_eq!(relay.call("t", twice(200)).await, twice(200));

    let denied = relay.call("t", twice(500)).await;
    assert!(page(&denied).starts_with("[weir:"), "{denied}");
    assert_eq!(relay.stop().await[1]["reason"], "over_ceiling");
}

#[tokio::test]
async fn a_call_without_a_result_spends_none() {
    let (home, tool) = (narrowed("calls", 1), Script::listen().await);
    let weir = home.proxy(&tool.url).await;
    for status in ["204 No Content", "304 Not Modified"] {
        assert_eq!(tool.exchange_as(weir.call("/"), status, "").await.1.decision(), "pass");
    }

    // The exemption is free even while a HEAD is in flight.
    let head = tokio::spawn(weir.call("/").method("HEAD").send());
    let mut waiting = tool.accept().await;
    let get = async || tool.exchange_as(weir.call("/"), "200 OK", prose(200)).await.1;
    assert_eq!(get().await.decision(), "exempt");
    waiting.send("HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n").await;
    assert_eq!(head.await.unwrap().decision(), "pass");
    assert_eq!(get().await.decision(), "cut");
}

#[tokio::test]
async fn a_call_that_a_session_refuses_spends_none() {
    let exemption = json!({
        "tool": "default", "reason": "an audit", "owner": "ann", "expires": "2999-01-01", "calls": 3,
    });
    let home = Home::with_policy(json!({"exemptions": [exemption], "breaker": {"repeats": 2}}));
    let weir = home.proxy(&Upstream::answering(prose(200)).await.url).await;
    for decision in ["exempt", "exempt", "deny", "deny"] {
        assert_eq!(weir.get("/_weir/s/looping/").await.decision(), decision);
    }
    for decision in ["exempt", "cut"] {
        assert_eq!(weir.get("/").await.decision(), decision);
    }
}
