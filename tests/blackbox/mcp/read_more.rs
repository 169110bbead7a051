//! The tool `read_more`.

use serde_json::{Value, json};

use crate::support::pages::{content, items, notice, token};
use crate::support::rpc::{call, json_page, modern, page, request, said};
use crate::support::samples::{prose, prose_lines, rows};
use crate::support::{Home, Relay, assert_contains, assert_includes};

async fn cut(relay: &mut Relay, text: &str) -> String {
    page(&relay.call("t", said(text)).await).to_owned()
}

#[track_caller]
fn assert_fails(result: &Value, code: &str) {
    assert_eq!(result["isError"], true, "{result}");
    assert_contains(page(result), code);
}

#[tokio::test]
async fn pages_join_to_the_original_and_the_server_is_asked_once() {
    let home = Home::new();
    let mut relay = Relay::start(&home).await;
    let first = cut(&mut relay, &prose(300)).await;
    assert_contains(notice(&first), "call read_more with token=");
    assert_eq!(relay.read_on(&first).await, prose(300));

    relay.client.close();
    assert!(relay.server.is_closed().await);
    assert_eq!(relay.stop().await.len(), 1);
    let expected = json!({"seam": "mcp", "tool": "t", "outcome": "ok"});
    assert_includes(&home.receipts("continuation")[0], &expected);
}

#[tokio::test]
async fn text_answers_search_and_lines() {
    let mut relay = Relay::start(&Home::new()).await;
    let first = cut(&mut relay, &prose(300)).await;

    let found = relay.read_more(&first, json!({"search": "day 25[0],"})).await;
    assert_contains(page(&found), &format!("250:{}", prose_lines(250..=250)));
    assert_ne!(found["isError"], true);
    // Small models fill in every parameter, and write a lone line as a number.
    for (query, range) in [
        (json!({"lines": "7-9"}), 7..=9),
        (json!({"lines": 7}), 7..=7),
        (json!({"lines": "7-9", "search": null, "items": "", "count_by": ""}), 7..=9),
    ] {
        assert_eq!(content(page(&relay.read_more(&first, query).await)), prose_lines(range));
    }
}

#[tokio::test]
async fn json_answers_every_query() {
    let mut relay = Relay::start(&Home::new()).await;
    let source = json!({"rows": rows(500), "owner": {"name": "Ann"}});
    let first = cut(&mut relay, &source.to_string()).await;

    for (query, expected) in [
        (json!({}), json!(rows(20)[10..])),
        (json!({"items": "498-499"}), json!(rows(500)[498..])),
        (json!({"search": "Row 321"}), json!([rows(500)[321]])),
        (json!({"items": "3-4", "fields": "id"}), json!([{"id": 3}, {"id": 4}])),
    ] {
        assert_eq!(json!(items(&json_page(&relay.read_more(&first, query).await))), expected);
    }
    let name = relay.read_more(&first, json!({"select": "/owner/name"})).await;
    assert_eq!(content(page(&name)), "Ann");
    let counts = relay.read_more(&first, json!({"count_by": "title", "items": "0-1"})).await;
    assert_includes(&json_page(&counts), &json!({"Row 0": 1, "Row 1": 1}));
}

#[tokio::test]
async fn a_failure_is_a_result_that_names_its_code() {
    let mut relay = Relay::start(&Home::with_allowance(json!({"pages": 5}))).await;
    relay.ask(request(1, "tools/list", json!({})), json!({"tools": []})).await;
    let first = cut(&mut relay, &prose(1000)).await;

    assert_fails(&relay.read_more("w1_madeup", json!({})).await, "invalid_token");
    assert_fails(&relay.read_more(&first, json!({"lines": "nine"})).await, "bad_query");
    assert_fails(&relay.read_more(&first, json!({"count_by": "id"})).await, "bad_query");
    assert_eq!(relay.ask_weir(call(2, "read_more", json!({}))).await["isError"], true);

    let mut last = first;
    for _ in 0..4 {
        last = page(&relay.read_more(&last, json!({})).await).to_owned();
    }
    assert_fails(&relay.read_more(&last, json!({})).await, "budget_spent");
}

#[tokio::test]
async fn a_token_outlives_its_process_and_a_rollback_but_not_its_policy() {
    let home = Home::new();
    let mut relay = Relay::start(&home).await;
    let first = cut(&mut relay, &prose(200)).await;
    relay.stop().await;

    for flags in ["", "--mode off"] {
        assert_eq!(Relay::with_flags(&home, flags).await.read_on(&first).await, prose(200));
    }
    home.set_policy(json!({"version": "1.9.0"}));
    assert_fails(&Relay::start(&home).await.read_more(&first, json!({})).await, "policy_changed");
}

#[tokio::test]
async fn the_stateless_revision_gets_a_result_type() {
    let mut relay = Relay::start(&Home::new()).await;
    let first = cut(&mut relay, &prose(200)).await;
    for token in [token(&first), "w1_madeup"] {
        let result = relay.ask_weir(modern(call(2, "read_more", json!({"token": token})))).await;
        assert_eq!(result["resultType"], "complete");
    }
}
