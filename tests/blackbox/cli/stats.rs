//! `weir stats`.

use std::fs;

use serde_json::{Value, json};

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{Home, Provider, assert_contains, assert_includes};

async fn cut(home: &Home, input: &str, flags: &str) -> String {
    home.pipe(input, &format!("cut --policy policy.json {flags}")).await.success()
}

async fn stats(home: &Home, flags: &str) -> Value {
    home.run(&format!("stats --json {flags}")).await.success().parse().unwrap()
}

/// A `result` receipt, with the fields that the totals need.
fn receipt(tool: &str, time: &str, requested: u64, delivered: u64) -> String {
    let receipt = json!({
        "v": 1, "event": "result", "time": time, "seam": "cli", "route": "cli", "tool": tool,
        "applied": true, "decision": "cut", "reason": "over_bytes",
        "requested": {"bytes": requested}, "delivered": {"bytes": delivered},
    });
    format!("{receipt}\n")
}

#[tokio::test]
async fn the_totals_are_what_the_commands_printed() {
    let (home, large) = (Home::new(), prose(1000));
    let first = cut(&home, &large, "--tool build --session a").await;
    let second = home.run(&format!("read {}", token(&first))).await.success();
    let other = cut(&home, &large, "--tool grep --session b").await;
    cut(&home, "fits", "--tool grep --session a").await;
    cut(&home, &large, "--tool seen --mode observe").await;
    home.run("read w1_nonsense").await.failure(1);

    let build = json!({
        "results": 1, "cut": 1, "requested_bytes": large.len(), "delivered_bytes": first.len(),
        "continuation_calls": 1, "continuation_bytes": second.len(),
        "net_saved_bytes": large.len() - first.len() - second.len(),
    });
    let expected = json!({
        "results": 4, "cut": 2, "continuation_calls": 1, "skipped_lines": 0,
        "net_saved_bytes": 2 * large.len() - first.len() - second.len() - other.len(),
        "tools": {"build": build, "seen": {"cut": 0, "observed_cuts": 1, "net_saved_bytes": 0}},
    });
    assert_includes(&stats(&home, "--since 1h").await, &expected);
    let of_a = json!({"results": 2, "tools": {"build": build, "seen": null}});
    assert_includes(&stats(&home, "--session a").await, &of_a);
    let of_b = json!({"results": 1, "continuation_calls": 0});
    assert_includes(&stats(&home, "--session b").await, &of_b);
}

#[tokio::test]
async fn a_hooks_page_that_a_provider_route_sees_again_counts_once() {
    let (home, provider) = (Home::new(), Provider::start().await);
    let weir = provider.behind(&home).await;
    weir.fill("s", 10).await;
    let page = home.grep("s").await;
    assert_eq!(provider.reads(weir.turn("s"), "Bash", &page).await, page);
    weir.stop().await;

    let expected = json!({"results": 1, "delivered_bytes": page.len(), "skipped_lines": 0});
    assert_includes(&stats(&home, "").await, &expected);
}

#[tokio::test]
async fn rotated_files_count_and_a_torn_line_is_skipped() {
    let home = Home::new();
    fs::create_dir(home.path("state")).unwrap();
    let (old, new) = ("2020-01-01T00:00:00Z", "2020-02-01T00:00:00Z");
    let saved = format!("\u{feff}{}\r\n", receipt("a", old, 2_500_000, 9600).replace('\n', "\r\n"));
    home.write("state/receipts.jsonl.4", saved);
    home.write("state/receipts.jsonl.1", b"{\"tool\":\"caf\xc3\n");
    home.write("state/receipts.jsonl", receipt("b\x1b[2J\n", new, 100, 400) + "{\"v\":1,");

    let report = home.run("stats").await.success();
    let (summary, latest) = report.split_once("\nLATEST CUTS").unwrap();
    let expected = r"Weir cut 2 of 2 results since 2020-01-01 00:00 UTC.
Net of later reads, it held back 2.5 MB of the 2.5 MB that the tools returned (99%).

TOOL          RESULTS  CUT  RETURNED  DELIVERED  READS  READ LATER  NET SAVED
a                   1    1    2.5 MB     9.6 kB      0         0 B     2.5 MB
b\u{1b}[2J\n        1    1     100 B      400 B      0         0 B     -300 B
All tools           2    2    2.5 MB    10.0 kB      0         0 B     2.5 MB
";
    assert_eq!(summary, expected);
    assert_contains(latest, "WHEN\nb\\u{1b}[2J\\n     100 B      400 B");
    assert_contains(latest, "Skipped 2 lines");
    assert_eq!(stats(&home, "--since 2020-01-15").await["net_saved_bytes"], -300);
    assert_contains(&home.run("stats --since 2020-01-15").await.success(), "300 B more than");
    assert_contains(&home.run("stats --since 7d").await.success(), "no tool results since");
    let piped = home.pipe(&receipt("a", old, 9, 1), "stats --receipts -").await.success();
    assert_contains(&piped, "Weir cut 1 of 1 result ");
}

#[tokio::test]
async fn with_no_receipts_it_says_what_to_do_and_creates_nothing() {
    let home = Home::new();
    assert_contains(&home.run("stats").await.success(), "weir init");
    assert_includes(&stats(&home, "").await, &json!({"results": 0, "net_saved_bytes": 0}));
    assert_contains(&home.run("stats --receipts typo").await.failure(2), "no receipts file typo");
    assert_contains(&home.run("stats --since 7").await.failure(2), "such as 30m");
    assert!(!home.path("state").exists() && !home.path("typo").exists());
}
