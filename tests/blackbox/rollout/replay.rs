//! What `weir replay` reports.

use serde_json::{Value, json};

use super::corpus::REPORT;
use crate::support::codings::encode;
use crate::support::pages::token;
use crate::support::samples::{array, prose};
use crate::support::{Home, assert_contains, assert_includes};

fn mixed() -> Home {
    let home = Home::new();
    let notes = json!({"tool": "notes", "expect": ["day 1,", ["no such day", "day 150,"]]});
    home.add_case("notes", notes, prose(400));
    home.add_case("rows", json!({"tool": "list", "expect": ["Row 25"]}), array(500));
    home.add_case("short", json!({"tool": "notes", "expect": ["day  2,"]}), prose(2));
    home
}

#[tokio::test]
async fn two_runs_give_the_same_bytes_and_touch_no_state() {
    let home = mixed();
    for out in ["one", "two"] {
        home.replay(&format!("--out {out}")).await.success();
    }
    assert_eq!(home.report("one"), home.report("two"));
    assert_eq!(home.list("one").len(), REPORT.len());
    assert_eq!(home.permissions("one/report.html"), 0o600);
    assert!(!home.path("state").exists());
    for json in &home.report("one")[..3] {
        assert!(!json.contains("river") && !json.contains("Row") && !json.contains("w1_"));
        assert_eq!(json.parse::<Value>().unwrap()["policy"]["digest"], home.digest().await);
    }
}

/// The sizes of the pages that `weir cut` and `weir read` give, up to the one that has `evidence`.
async fn pages_until(home: &Home, body: &str, evidence: &str) -> Vec<usize> {
    let mut page = home.pipe(body, "cut --policy policy.json").await.success();
    let mut sizes = vec![page.len()];
    while !page.contains(evidence) {
        page = home.run(&format!("read {}", token(&page))).await.success();
        sizes.push(page.len());
    }
    sizes
}

#[tokio::test]
async fn its_figures_are_those_of_reading_by_hand() {
    let home = mixed();
    let run = home.enforced().await;
    let notes = pages_until(&home, &prose(400), "day 150,").await;
    let list = pages_until(&home, &array(500), "Row 25").await;
    assert_eq!((notes.len(), list.len()), (3, 3));

    let requested = prose(400).len() + array(500).len() + prose(2).len();
    let delivered = notes[0] + list[0] + prose(2).len();
    let read_on: usize = notes[1..].iter().chain(&list[1..]).sum();
    let net = requested - delivered - read_on;
    let totals = json!({
        "cases": 3, "cut": 2, "net_loss": false,
        "evidence_expected": 4, "evidence_on_first_page": 2, "evidence_reached": 4,
        "first_page_recall": 0.5, "reached_recall": 1.0,
        "continuation_calls": 4, "continuation_failures": 0, "continuation_bytes": read_on,
        "requested_bytes": requested, "effective_bytes": delivered, "delivered_bytes": delivered,
        "gross_saved_bytes": requested - delivered, "net_saved_bytes": net,
        "net_saved_tokens_estimated": net / 4 - 4 * 50,
    });
    assert_includes(&run["totals"], &totals);
    assert_includes(&run["tools"], &json!({"notes": {"first_page_recall": 0.75}}));

    let whole =
        json!({"delivered_bytes": requested, "net_saved_bytes": 0, "first_page_recall": 1.0});
    assert_includes(&home.json("report/off.json")["totals"], &whole);
    let observed = &home.json("report/observe.json")["totals"];
    assert_includes(observed, &whole);
    assert_eq!(observed["effective_bytes"], delivered);
}

#[tokio::test]
async fn reading_everything_is_called_a_loss() {
    let home = Home::new();
    home.add_case("last", json!({"tool": "notes", "expect": ["day 200,"]}), prose(200));
    let said = home.replay("--out report").await.success();
    for text in [&said, &home.read("report/report.html")] {
        assert_contains(text, "The net is a loss");
        assert_contains(text, "are estimates");
    }
    let totals = &home.json("report/enforce.json")["totals"];
    assert!(totals["gross_saved_bytes"].as_i64() > Some(0));
    assert!(totals["net_saved_bytes"].as_i64().unwrap() < 0 && totals["net_loss"] == true);
}

#[tokio::test]
async fn the_reader_stops_where_the_allowance_ends() {
    let home = Home::with_allowance(json!({"pages": 5}));
    home.add_case("far", json!({"tool": "notes", "expect": ["day 900,"]}), prose(900));
    let run = home.enforced().await;
    let totals =
        json!({"evidence_reached": 0, "continuation_calls": 5, "continuation_failures": 1});
    assert_includes(&run["totals"], &totals);
    assert_eq!(run["cases"][0]["continuation_failure"], "budget_spent");
    assert_contains(&home.read("report/report.html"), "line 900: The river");
}

#[tokio::test]
async fn a_denied_image_saves_no_tokens_and_so_hides_no_loss() {
    let home = Home::with_policy(json!({"media": {"bytes": "8KiB"}}));
    home.add_case("last", json!({"tool": "notes", "expect": ["day 200,"]}), prose(200));
    let image = [b"\x89PNG\r\n\x1a\n".as_slice(), &vec![0; 100_000]].concat();
    home.add_case("image", json!({"tool": "camera"}), image);
    let run = home.enforced().await;
    assert_eq!(run["cases"][0]["decision"], "deny");
    assert_eq!(run["tools"]["camera"]["net_saved_tokens_estimated"], 0);
    assert_eq!(run["totals"]["net_loss"], true);
}

#[tokio::test]
async fn compressing_a_body_changes_no_figure_and_no_digest() {
    let home = Home::new();
    home.add_case("a", json!({"tool": "t"}), prose(200));
    let plain = home.enforced().await;
    home.write("corpus/a.gz", encode("gzip", prose(200)).await);
    home.write("corpus/a.json", r#"{"body_file": "a.gz", "tool": "t"}"#);
    assert_eq!(home.enforced().await, plain);
    assert_contains(&home.read("report/report.html"), "upper bound");
}

#[tokio::test]
async fn results_stay_text_in_the_page() {
    let (home, markup) = (Home::new(), r#"</pre><script>go()</script><img src="x">"#);
    let case = json!({"tool": markup, "expect": [format!("{markup} last")]});
    home.add_case("<img>", case, format!("{markup}\x07\n{}{markup} last\n", prose(200)));
    home.enforced().await;
    let page = home.read("report/report.html");
    assert_contains(&page, "&lt;/pre&gt;&lt;script&gt;go()");
    assert_contains(&page, "&gt;␇\n");
    assert_contains(&page, "<svg");
    for live in ["<script", "<img", "<link", "http://", "https://"] {
        assert!(!page.contains(live), "{live}");
    }
}
