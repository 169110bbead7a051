//! A `traceparent` goes on to the upstream, and joins each receipt to its trace in the log.

use serde_json::{Value, json};

use crate::support::rpc::{call, response, said};
use crate::support::samples::prose;
use crate::support::{
    Call, EVENT_STREAM, Home, MESSAGES, Provider, Script, Upstream, Weir, assert_includes, event,
    history, usage,
};

const TRACE: &str = "00-0123456789abcdef0123456789abcdef-0123456789abcdef-01";

fn traced(weir: &Weir, path: &str) -> Call {
    weir.call(path).header("traceparent", TRACE)
}

/// Asserts the number of receipts of each event, and that the log has each receipt under the trace.
async fn assert_logged(home: &Home, weir: Weir, events: &[(&str, usize)]) {
    let log = weir.stop_for_log().await;
    for &(event, count) in events {
        let receipts = home.receipts(event);
        assert_eq!(receipts.len(), count, "{event}");
        for receipt in receipts {
            let mut lines = log.lines().map(|line| line.parse::<Value>().unwrap());
            let line = lines.find(|line| line["receipt"] == receipt["id"]);
            let line = line.unwrap_or_else(|| panic!("{receipt} is not in:\n{log}"));
            assert_includes(&line, &json!({"level": "INFO", "span": {"traceparent": TRACE}}));
        }
    }
}

#[tokio::test]
async fn an_http_result_is_traced_in_every_mode() {
    let tool = Script::listen().await;
    for mode in ["off", "observe", "enforce"] {
        let home = Home::with_policy(json!({"mode": mode}));
        let weir = home.proxy(&tool.url).await;
        for (head, body) in [
            ("200 OK", "fits".to_owned()),
            ("200 OK", prose(200)),
            (EVENT_STREAM, event("again").repeat(500)),
        ] {
            let (seen, _) = tool.exchange_as(traced(&weir, "/"), head, body).await;
            assert_eq!(seen.header("traceparent"), Some(TRACE));
        }
        assert_logged(&home, weir, &[("result", 3)]).await;
    }
}

#[tokio::test]
async fn a_large_result_and_its_continuations_are_traced() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(80_000)).await);
    let weir = home.proxy(&tool.url).await;
    let first = traced(&weir, "/").send().await;
    traced(&weir, first.header("weir-next")).send().await;
    let read = call(1, "read_more", json!({"token": first.header("weir-token")}));
    traced(&weir, "/_weir/mcp").post(read).send().await;

    assert_logged(&home, weir, &[("result", 1), ("continuation", 2)]).await;
}

#[tokio::test]
async fn an_mcp_result_is_traced_in_either_framing() {
    let (home, server) = (Home::new(), Script::listen().await);
    let weir = home.proxy_mcp(&server.url).await;
    let answer = response(1, said(&prose(200)));
    for (head, body) in [("200 OK", answer.to_string()), (EVENT_STREAM, event(&answer))] {
        let post = traced(&weir, "/").post(call(1, "t", json!({})));
        let (seen, _) = server.exchange_as(post, head, body).await;
        assert_eq!(seen.header("traceparent"), Some(TRACE));
    }
    assert_logged(&home, weir, &[("result", 2)]).await;
}

#[tokio::test]
async fn a_turns_results_and_usage_are_traced() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    let turn = || traced(&weir, MESSAGES).post(history("t", &[&prose(200)]));
    let events =
        json!([{"type": "message_start", "message": usage(100)}, {"type": "message_stop"}]);
    turn().answered(usage(100)).send().await;
    turn().header("x-events", &events.to_string()).send().await;

    assert!(provider.upstream.seen().iter().all(|seen| seen.headers["traceparent"] == TRACE));
    assert_logged(&home, weir, &[("result", 1), ("usage", 2)]).await;
}

#[tokio::test]
async fn a_refusal_is_traced() {
    let tool = Upstream::answering("unreached").await;
    let mut weir = Home::new().proxy(&tool.url).await;
    traced(&weir, "/_weir/nothing").send().await.problem(404);

    let expected = json!({"code": "no_route", "span": {"traceparent": TRACE}});
    assert_includes(&weir.logged("refused").await, &expected);
}

#[tokio::test]
async fn a_malformed_traceparent_goes_on_but_stays_out_of_the_log() {
    let tool = Script::listen().await;
    let weir = Home::new().proxy(&tool.url).await;
    let later_version = format!("01{}-private", &TRACE[2..]);
    for value in [
        "private",
        &TRACE[1..],
        &TRACE.replace("0123456", "private"),
        &TRACE.replace('-', "0"),
        &later_version,
    ] {
        let (seen, _) = tool.exchange(weir.call("/").header("traceparent", value), "{}").await;
        assert_eq!(seen.header("traceparent"), Some(value));
    }

    let log = weir.stop_for_log().await;
    assert_eq!(log.lines().filter(|line| line.contains("traceparent")).count(), 1, "{log}");
    assert!(log.contains(&later_version[..TRACE.len()]) && !log.contains("private"), "{log}");
}
