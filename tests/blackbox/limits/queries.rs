//! Costly queries end at their deadline or when their caller leaves, and hold up nothing else.

use rand::rngs::StdRng;
use rand::{RngExt as _, SeedableRng as _};
use serde_json::{Value, json};

use super::limited;
use crate::support::pages::{content, token};
use crate::support::rpc::{call, notification, page, request, said};
use crate::support::samples::{array, prose, prose_lines};
use crate::support::{CAP, Home, Peer, Relay, Upstream, Weir, assert_contains};

/// On random lower-case letters, this pattern defeats a DFA and never matches.
const COSTLY: &str = "[a-m].{40}[A-Z]";
const ENDLESS: &str =
    "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT count(*) FROM c";

/// 5 MB of random letters, in lines.
fn letters() -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(1);
    let mut line = || (0..1000).map(|_| rng.random_range('a'..='z')).collect::<String>();
    let lines: Vec<_> = (0..100).map(|_| line()).collect();
    lines.into_iter().cycle().take(5000).collect()
}

fn encoded(name: &str, value: &str) -> String {
    let escaped: Vec<_> = value.bytes().map(|byte| format!("%{byte:02X}")).collect();
    format!("{name}={}", escaped.concat())
}

/// Prints its receipts, and gives a query longer than any test waits.
async fn patient(home: &Home, upstream: &str) -> Weir {
    let routes = json!([
        {"name": "tool", "kind": "http", "upstream": upstream},
        {"name": "server", "kind": "mcp", "prefix": "/mcp", "upstream": upstream},
    ]);
    home.set_config(json!({"routes": routes, "limits": {"query_timeout": "1h"}}));
    home.serve("--config weir.json --receipts -").await
}

async fn begin_get(weir: &Weir, target: &str) -> Peer {
    Peer::client(weir.client.address, format!("GET {target} HTTP/1.1\r\nhost: localhost\r\n\r\n"))
        .await
}

#[tokio::test]
async fn a_costly_query_of_any_kind_times_out_and_costs_nothing() {
    let (lines, search) = (letters(), encoded("search", COSTLY));
    let items: Value = lines.iter().map(|line| json!({"text": line})).collect();
    let table = format!("id,text\n1,{}\n", lines.join("\n1,"));
    let regexp = format!("SELECT count(*) FROM lines WHERE text REGEXP '{COSTLY}'");
    for (result, query) in [
        (lines.join("\n"), search.clone()),
        (lines.concat(), search.clone()),
        (lines.concat(), encoded("search", "[a-m].{40}[A-Z]+")),
        (json!({"text": lines.concat()}).to_string(), search.clone()),
        (items.to_string(), search.clone()),
        (items.to_string(), format!("{search}&count_by=text")),
        (table, format!("{search}&fields=id")),
        (lines.join("\n"), encoded("sql", &regexp)),
        (prose(300), encoded("sql", ENDLESS)),
        (prose(300), encoded("search", &r"(?i)\p{Any}".repeat(90))),
    ] {
        let (home, tool) = (Home::new(), Upstream::answering(result).await);
        let weir = limited(&home, "http", &tool.url, json!({"query_timeout": "20ms"})).await;
        let reply = weir.get(&weir.get("/").await.query(&query)).await;
        assert_eq!(reply.problem(400), "query_timeout", "{query}");
        assert_contains(reply.text(), "within 20ms. It cost nothing. Ask for less");
        weir.stop().await;
        let receipt = &home.receipts("continuation")[0];
        assert_eq!(receipt["outcome"], "query_timeout");
        assert_eq!(receipt["charged"], false);
    }
}

#[tokio::test]
async fn a_later_page_of_a_query_has_the_deadline_too() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(500)).await);
    let weir = patient(&home, &tool.url).await;
    let join = "SELECT a.n FROM lines a, lines b ORDER BY 1 DESC LIMIT 500";
    let answer = weir.get(&weir.get("/").await.query(&encoded("sql", join))).await;
    weir.kill().await;

    let weir = limited(&home, "http", &tool.url, json!({"query_timeout": "5ms"})).await;
    assert_eq!(weir.get(answer.header("weir-next")).await.problem(400), "query_timeout");
}

#[tokio::test]
async fn a_spent_allowance_is_refused_before_any_work() {
    for allowance in [json!({"pages": 1}), json!({"bytes": CAP + 500}), json!({"items": 3})] {
        let (home, tool) = (Home::with_allowance(allowance), Upstream::answering(array(900)).await);
        let weir = patient(&home, &tool.url).await;
        let first = weir.get("/").await;
        for start in 1..20 {
            weir.get(&first.query(&format!("items={start}-"))).await;
        }
        let reply = weir.get(&first.query(&encoded("sql", ENDLESS))).await;
        assert_eq!(reply.problem(403), "budget_spent");
    }
}

#[tokio::test]
async fn costly_queries_hold_up_no_other_read_and_stop_when_their_callers_hang_up() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(300)).await);
    let mut weir = patient(&home, &tool.url).await;
    let (first, other) = (weir.get("/").await, weir.get("/other").await);
    let mut callers = Vec::new();
    for _ in 0..70 {
        callers.push(begin_get(&weir, &first.query(&encoded("sql", ENDLESS))).await);
    }
    let count = encoded("sql", "SELECT count(*) n FROM lines");
    weir.get(first.header("weir-next")).await.assert_page();
    assert_contains(weir.get(&other.query(&count)).await.text(), r#"{"n":300}"#);

    drop(callers);
    let mut cancelled = 0;
    while cancelled < 70 {
        cancelled += u32::from(weir.next_receipt("continuation").await["outcome"] == "cancelled");
    }
    // The result's share of the threads is free only if the queries have really stopped.
    assert_contains(weir.get(&first.query(&count)).await.text(), r#"{"n":300}"#);
}

#[tokio::test]
async fn a_query_over_mcp_stops_when_its_caller_hangs_up_or_cancels() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(300)).await);
    let mut weir = patient(&home, &tool.url).await;
    let first = weir.get("/").await;
    let token = token(first.text());
    // The receipt of the plain page shows that the query before it has been taken.
    let batch = json!([
        call(1, "read_more", json!({"token": token, "sql": ENDLESS})),
        call(2, "read_more", json!({"token": token})),
    ])
    .to_string();
    for (path, cancels) in [("/_weir/mcp", false), ("/mcp", false), ("/mcp", true)] {
        let head = format!("POST {path} HTTP/1.1\r\nhost: localhost\r\nmcp-session-id: s\r\n");
        let length = batch.len();
        let post = format!(
            "{head}content-type: application/json\r\ncontent-length: {length}\r\n\r\n{batch}"
        );
        let caller = Peer::client(weir.client.address, post).await;
        assert_eq!(weir.next_receipt("continuation").await["outcome"], "ok");
        if cancels {
            let cancel = notification("notifications/cancelled", json!({"requestId": 1}));
            weir.call(path).header("mcp-session-id", "s").post(cancel).send().await;
        } else {
            drop(caller);
        }
        assert_eq!(weir.next_receipt("continuation").await["outcome"], "cancelled", "{path}");
    }
}

#[tokio::test]
async fn weir_mcp_relays_other_messages_during_a_query_and_can_cancel_it() {
    let home = Home::new();
    let mut relay = Relay::start(&home).await;
    let first = page(&relay.call("t", said(&prose(300))).await).to_owned();
    relay.client.send(call(7, "read_more", json!({"token": token(&first), "sql": ENDLESS}))).await;
    assert_eq!(relay.ask(request(8, "ping", json!({})), json!({})).await, json!({}));

    relay.up(notification("notifications/cancelled", json!({"requestId": 7}))).await;
    let answer = relay.read_more(&first, json!({"lines": "3"})).await;
    assert_eq!(content(page(&answer)), prose_lines(3..=3));
    relay.stop().await;
    let receipts = home.receipts("continuation");
    let mut outcomes: Vec<_> = receipts.iter().map(|it| it["outcome"].as_str().unwrap()).collect();
    outcomes.sort_unstable();
    assert_eq!(outcomes, ["cancelled", "ok"]);
}
