//! One budget for a tool's whole result.

use serde_json::{Value, json};

use crate::support::pages::{content, items};
use crate::support::rpc::{block, json_page, page, said, with};
use crate::support::samples::{array, prose, prose_lines, rows};
use crate::support::{CAP, Home, ITEMS, Relay, assert_contains, assert_includes};

fn twice(text: &str, structured: Value) -> Value {
    with(said(text), "structuredContent", structured)
}

/// A PNG of about `bytes` bytes, once decoded.
fn image(bytes: usize) -> Value {
    let data = "iVBORw0KGgoA".to_owned() + &"AAAA".repeat(bytes / 3);
    json!({"type": "image", "mimeType": "image/png", "data": data})
}

#[tokio::test]
async fn blocks_share_one_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    let parts = [1..=50, 51..=100, 101..=150].map(|range| block(&prose_lines(range)));
    let cut = relay.call("t", json!({"content": parts, "isError": false})).await;
    assert_eq!(cut["isError"], false);

    let all = relay.read_on(page(&cut)).await;
    assert_eq!(all.replace("\n\n", "\n"), prose(150));
    let expected = json!({"decision": "cut", "delivered": {"bytes": page(&cut).len()}});
    assert_includes(&relay.stop().await[0], &expected);
}

#[tokio::test]
async fn what_fits_once_is_not_cut_for_being_there_twice() {
    let home = Home::with_policy(json!({"default": {"initial": {"items": 100}}}));
    let mut relay = Relay::start(&home).await;
    let fits = twice(&array(100), json!({"result": rows(100)}));
    assert!(array(100).len() * 2 > CAP);
    assert_eq!(relay.call("t", fits.clone()).await, fits);
}

#[tokio::test]
async fn neither_copy_passes_the_cap() {
    let mut relay = Relay::start(&Home::new()).await;
    let cut = relay.call("t", twice(&array(1000), json!({"result": rows(1000)}))).await;
    assert_eq!(items(&json_page(&cut)), rows(ITEMS));
    assert_eq!(json_page(&cut)[ITEMS]["_weir"]["total"], 1000);

    let cut = relay.call("t", twice(&prose(200), json!({"content": prose(200)}))).await;
    assert_eq!(relay.read_on(page(&cut)).await, prose(200));
}

#[tokio::test]
async fn what_only_the_structured_copy_holds_stays_reachable() {
    let mut relay = Relay::start(&Home::new()).await;
    let structured = json!({"rows": rows(500)});
    for result in [
        json!({"content": [], "structuredContent": structured}),
        json!({"structuredContent": structured}),
        twice("Found 500 rows.", structured.clone()),
        twice(&prose(200), structured.clone()),
    ] {
        let cut = relay.call("t", result).await;
        let found = relay.read_more(page(&cut), json!({"search": "Row 499"})).await;
        assert_contains(page(&found), r#""title":"Row 499""#);
    }

    let cut = relay.call("t", twice("Found 500 rows.", structured)).await;
    assert_contains(page(&cut), "Found 500 rows.");
    let cut = relay.call("t", twice(&prose(200), json!({"checksum": "c0ffee"}))).await;
    assert_eq!(json_page(&cut)["structuredContent"], json!({"checksum": "c0ffee"}));
}

#[tokio::test]
async fn one_block_for_each_item_is_a_list() {
    let mut relay = Relay::start(&Home::new()).await;
    let blocks: Vec<_> = rows(500).iter().map(|row| block(&format!("{row:#}"))).collect();
    let plain = json!({"content": blocks});
    for result in [with(plain.clone(), "structuredContent", json!({"result": rows(500)})), plain] {
        let cut = relay.call("t", result).await;
        assert_eq!(items(&json_page(&cut)), rows(ITEMS));
        let last = relay.read_more(page(&cut), json!({"items": "499"})).await;
        assert_eq!(items(&json_page(&last)), rows(500)[499..]);
    }

    let few = relay.call("t", json!({"content": blocks[..=ITEMS]})).await;
    assert_eq!(items(&json_page(&few)), rows(ITEMS));
    let expected = json!({"reason": "over_items", "requested": {"items": 500}});
    assert_includes(&relay.stop().await[0], &expected);
}

#[tokio::test]
async fn an_image_stays_an_image_beside_text_that_is_cut() {
    let mut relay = Relay::start(&Home::new()).await;
    let cut = relay.call("t", json!({"content": [block(&prose(200)), image(200_000)]})).await;
    let [text, kept] = cut["content"].as_array().unwrap().clone().try_into().unwrap();
    assert_eq!(kept, image(200_000));
    assert_eq!(relay.read_on(page(&json!({"content": [text]}))).await, prose(200));

    let alone = json!({"content": [block("A chart."), image(200_000)]});
    assert_eq!(relay.call("t", alone.clone()).await, alone);
}

#[tokio::test]
async fn an_image_that_is_sent_twice_is_not_read_as_text() {
    let mut relay = Relay::start(&Home::new()).await;
    let blocks = json!([image(200_000)]);
    let result = json!({"content": blocks, "structuredContent": {"content": blocks}});
    let got = relay.call("t", result).await;
    assert!(got["content"].as_array().unwrap().contains(&image(200_000)));
    assert_eq!(got.to_string().matches("iVBORw0KGgo").count(), 1);
}

#[tokio::test]
async fn media_over_its_limit_gives_way_to_a_notice() {
    let mut relay = Relay::start(&Home::with_policy(json!({"media": {"bytes": 50_000}}))).await;
    let replaced = relay.call("t", json!({"content": [block("A chart."), image(60_000)]})).await;
    assert_contains(page(&replaced), "A chart.");
    assert_contains(page(&replaced), "[weir:");

    let shared = relay.call("t", json!({"content": [image(30_000), image(30_000)]})).await;
    assert!(shared.to_string().matches("iVBORw0KGgo").count() < 2);
    assert_contains(&shared.to_string(), "[weir:");
    assert_includes(&relay.stop().await[0], &json!({"decision": "deny", "reason": "over_media"}));
}

#[tokio::test]
async fn embedded_resources_and_links_count() {
    let mut relay = Relay::start(&Home::new()).await;
    let resource = json!({"uri": "file:///river.txt", "text": prose(5000)});
    let cut =
        relay.call("t", json!({"content": [{"type": "resource", "resource": resource}]})).await;
    let found = relay.read_more(page(&cut), json!({"search": "day 5000,"})).await;
    assert_contains(page(&found), &prose_lines(5000..=5000));

    let link = |n| json!({"type": "resource_link", "uri": format!("file:///{n}.txt"), "name": "a"});
    let cut = relay.call("t", json!({"content": (0..10_000).map(link).collect::<Vec<_>>()})).await;
    assert_contains(page(&cut), "file:///0.txt");
    let found = relay.read_more(page(&cut), json!({"search": "/9999"})).await;
    assert_contains(page(&found), "file:///9999.txt");
}

#[tokio::test]
async fn a_failed_call_stays_failed_and_shows_why() {
    let mut relay = Relay::start(&Home::new()).await;
    let output = prose(300) + "error: link failed\n" + &prose(300);
    let cut = relay.call("t", with(said(&output), "isError", true)).await;
    assert_eq!(cut["isError"], true);
    assert_contains(content(page(&cut)), "error: link failed");
}
