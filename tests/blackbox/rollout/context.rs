//! What a replay says of whole conversations.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, assert_contains, assert_includes};

/// An answer to a request of `tokens`, which says `text` and calls a tool.
fn turn(id: &str, tokens: u64, text: &str) -> Value {
    let call = json!({"type": "tool_use", "id": id, "name": "Read", "input": {"path": id}});
    json!({"type": "assistant", "message": {
        "id": id, "role": "assistant", "model": "scribe", "usage": {"input_tokens": tokens},
        "content": [{"type": "text", "text": text}, call],
    }})
}

fn result(id: &str, text: &str) -> Value {
    let block = json!({"type": "tool_result", "tool_use_id": id, "content": text});
    json!({"type": "user", "uuid": id, "message": {"role": "user", "content": [block]}})
}

/// `text` is in the second and third of four requests, and the agent then says `said`.
async fn replayed(home: &Home, text: &str, said: &str, flags: &str) -> Value {
    let events = [
        json!({"type": "user", "message": {"role": "user", "content": "Go."}}),
        turn("a", 1000, ""),
        result("a", text),
        turn("b", 10_000, said),
        result("b", ""),
        turn("c", 11_000, ""),
        json!({"type": "system", "subtype": "compact_boundary"}),
        json!({"type": "user", "message": {"role": "user", "content": "Go on."}}),
        turn("d", 2000, ""),
    ];
    home.write("<b>.jsonl", events.map(|event| event.to_string() + "\n").concat());
    let command =
        format!("replay --policy policy.json --out report {flags} --transcripts <b>.jsonl");
    home.run(&command).await.success();
    home.json("report/enforce.json")
}

fn tokens(case: &Value, bytes: &str) -> u64 {
    case[bytes].as_u64().unwrap() / 4
}

#[tokio::test]
async fn a_page_counts_in_every_request_until_a_compaction() {
    let home = Home::new();
    let run = replayed(&home, &prose(400), "", "").await;
    let whole = prose(400).len() as u64 / 4;
    let saved = whole - tokens(&run["cases"][0], "delivered_bytes");
    let context = json!({
        "conversations": 1, "priced_conversations": 0, "net_saved_usd_cached": null,
        "net_saved_tokens": 2 * saved, "tool_result_tokens": 2 * whole,
        "without_policy": {"requests": 4, "input_tokens": 24_000, "peak_tokens": 11_000},
        "with_policy": {"requests": 4, "peak_tokens": 11_000 - saved},
    });
    assert_includes(&run["context"], &context);
    let page = home.read("report/report.html");
    assert_contains(&page, "Context over turns");
    assert_contains(&page, "&lt;b&gt;.jsonl");
    assert!(!page.contains("<b>.jsonl"));
}

#[tokio::test]
async fn a_continuation_stays_too_and_is_one_more_request_at_the_configs_prices() {
    let home = Home::new();
    let prices = json!({"input": 1e6, "cache_read": 1e5, "cache_write": 2e6, "output": 5e6});
    let models = json!([{"match": "scribe", "usd_per_mtok": prices}]);
    home.write("prices.json", json!({"models": models, "secret_file": "absent"}).to_string());
    let text = prose(400).replace("day 90,", "key k_4711,");
    let run = replayed(&home, &text, "It is k_4711.", "--config prices.json").await;
    let case = &run["cases"][0];
    assert_eq!(case["continuation_calls"], 1);

    let first = 10_000 - tokens(case, "requested_bytes") + tokens(case, "delivered_bytes");
    let second = first + tokens(case, "continuation_bytes") + 50;
    let input = 1000 + first + second + (second + 1000) + 2000;
    let with = json!({"requests": 5, "input_tokens": input, "peak_tokens": second + 1000});
    assert_includes(&run["context"]["with_policy"], &with);

    let written = second + 1000 + 2000;
    for (side, price, dimes) in [
        ("without_policy", "usd_uncached", 240_000),
        ("without_policy", "usd_cached", 13_000 * 20 + 11_000),
        ("with_policy", "usd_uncached", input * 10 + 2500),
        ("with_policy", "usd_cached", written * 20 + (input - written) + 2500),
    ] {
        let usd = run["context"][side][price].as_f64().unwrap();
        assert_eq!(format!("{:.0}", usd * 10.0), dimes.to_string(), "{side} {price}");
    }
}

#[tokio::test]
async fn a_result_that_the_runtime_had_cut_is_counted_apart_and_saves_nothing() {
    let home = Home::new();
    let text = format!("{0}\n\n... [9000 characters truncated] ...\n\n{0}", prose(200));
    let run = replayed(&home, &text, "", "").await;
    assert_includes(&run["already_cut"], &json!({"cases": 1, "requested_bytes": text.len()}));
    assert_includes(&run["totals"], &json!({"cut": 0, "net_saved_bytes": 0}));
    assert_eq!(run["context"]["net_saved_tokens"], 0);
    assert_contains(&home.read("report/report.html"), "already cut are counted apart: 1,");
}

#[tokio::test]
async fn a_wrong_price_is_named() {
    let home = Home::new();
    home.add_case("a", json!({"tool": "t"}), "short");
    home.write("prices.yaml", "models: [{match: m, usd_per_mtok: {input: -1, output: 1}}]");
    let error = home.replay("--out report --config prices.yaml").await.failure(2);
    assert_contains(&error, "prices.yaml");
    assert_contains(&error, "a price cannot be negative");
}
