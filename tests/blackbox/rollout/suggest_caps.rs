//! `weir policy suggest --report` takes caps from a replay's curve.

use serde_json::json;

use crate::support::samples::prose;
use crate::support::{Home, assert_contains};

/// Adds results of 6 KB, in which day 20 is within 2 KiB of the start, and day 100 within 8 KiB.
fn add_cases(home: &Home, tool: &str, count: usize, expect: &[&str]) {
    for number in 0..count {
        let case = json!({"tool": tool, "expect": expect});
        home.add_case(&format!("{tool}-{number}"), case, prose(105));
    }
}

#[tokio::test]
async fn the_suggested_caps_put_the_evidence_on_first_pages() {
    let home = Home::with_allowance(json!({"pages": 0}));
    add_cases(&home, "shallow", 20, &["day 20,"]);
    add_cases(&home, "deep", 6, &["day 100,"]);
    assert!(home.enforced().await["totals"]["first_page_recall"].as_f64() < Some(0.8));

    let yaml = home.run("policy suggest --report report").await.success();
    assert_contains(&yaml, "in 26 labelled results.\n  initial: {bytes: 8 KiB, items: 100}");
    assert_contains(&yaml, "\"shallow\"\n    initial: {bytes: 2 KiB, items: 100}");
    // The other tool has too few labels for a cap of its own.
    assert_eq!(yaml.matches("- tool:").count(), 1, "{yaml}");
    home.write("suggested.yaml", yaml);
    home.run("replay corpus --policy suggested.yaml --out next").await.success();
    assert_eq!(home.json("next/enforce.json")["totals"]["first_page_recall"], 1.0);

    // Receipts add the item cap, and a rule for a tool that the curve says nothing of.
    home.pipe(&prose(200), "cut --policy policy.json --tool shallow").await.success();
    home.pipe(&prose(50), "cut --policy policy.json --tool near").await.success();
    let both = "policy suggest state/receipts.jsonl --report report --recall 0.5";
    let yaml = home.run(both).await.success();
    assert_contains(&yaml, "\n  initial: {bytes: 2 KiB, items: 10}");
    assert_contains(&yaml, "\"near\"\n    initial: {bytes: 3 KiB, items: 10}");
    assert!(!yaml.contains("shallow"), "its rule would repeat the default:\n{yaml}");
}

#[tokio::test]
async fn a_cap_needs_enough_labels_and_does_not_chase_evidence_that_no_cap_shows() {
    let (home, expect) = (Home::with_allowance(json!({"pages": 0})), ["day 100,", "the drought"]);
    add_cases(&home, "notes", 19, &expect);
    home.enforced().await;
    let refused = home.run("policy suggest --report report").await.failure(2);
    assert_contains(&refused, "needs 20 large results with labels, and this report has 19");

    add_cases(&home, "notes", 20, &expect);
    home.enforced().await;
    let yaml = home.run("policy suggest --report report").await.success();
    assert_contains(&yaml, "No cap on the curve did better.\n  initial: {bytes: 8 KiB");
}

#[tokio::test]
async fn a_missing_report_or_a_bad_share_is_named() {
    let home = Home::new();
    for (flags, cause) in [
        ("--report absent", "absent/enforce.json"),
        ("--report absent --recall 80", "from 0 to 1"),
        ("--report absent --recall NaN", "from 0 to 1"),
        ("receipts --recall 0.5", "--report"),
        ("", "RECEIPTS"),
    ] {
        assert_contains(&home.run(&format!("policy suggest {flags}")).await.failure(2), cause);
    }
}
