//! `weir policy suggest` turns receipts into a policy.

use serde_json::json;

use crate::support::pages::token;
use crate::support::samples::prose;
use crate::support::{Home, Run, Upstream, assert_contains};

async fn cut(home: &Home, tool: &str, lines: usize) -> String {
    let mut command = home.command("cut --policy policy.json --tool");
    Run::of(command.arg(tool), &prose(lines)).await.success()
}

/// Returns the suggested policy, which must be valid, and leaves it in `suggested.yaml`.
async fn suggested(home: &Home) -> String {
    let yaml = home.run("policy suggest state/receipts.jsonl").await.success();
    home.write("suggested.yaml", &yaml);
    home.run("policy check suggested.yaml").await.success();
    yaml
}

#[tokio::test]
async fn each_tool_gets_the_rule_that_its_traffic_calls_for() {
    let home = Home::new();
    cut(&home, "small", 2).await;
    cut(&home, "near", 100).await;
    let mut page = cut(&home, "large", 900).await;
    for _ in 0..4 {
        page = home.run(&format!("read {}", token(&page))).await.success();
    }

    let yaml = suggested(&home).await;
    assert!(!yaml.contains("small"), "{yaml}");
    assert_contains(&yaml, "\"near\"\n    initial: {bytes: 6 KiB, items: 10}");
    // One read is too few to shrink an allowance by, and the cap would only repeat the default.
    assert!(!yaml.contains("large"), "{yaml}");
    let near = "cut --policy suggested.yaml --mode enforce --tool near";
    assert_eq!(home.pipe(&prose(100), near).await.success(), prose(100));
}

#[tokio::test]
async fn an_allowance_shrinks_only_once_thirty_results_have_been_read() {
    let (home, tool) = (Home::new(), Upstream::answering(prose(900)).await);
    for (results, rule) in
        [(29, "rules: []"), (1, "\"\n    continuation: {bytes: 24 KiB, items: 60, pages: 6}")]
    {
        let weir = home.proxy(&tool.url).await;
        for _ in 0..results {
            let mut page = weir.get("/").await;
            for _ in 0..3 {
                page = weir.get(page.header("weir-next")).await;
            }
        }
        weir.stop().await;
        assert_contains(&suggested(&home).await, rule);
    }
}

#[tokio::test]
async fn an_allowance_that_ran_out_grows_and_no_part_of_it_shrinks() {
    let home = Home::with_allowance(json!({"bytes": "1MiB", "items": 700, "pages": 3}));
    let mut page = cut(&home, "large", 900).await;
    for _ in 0..3 {
        page = home.run(&format!("read {}", token(&page))).await.success();
    }
    assert_ne!(home.run(&format!("read {}", token(&page))).await.code, 0);
    let rule = "\"large\"\n    continuation: {bytes: 1 MiB, items: 700, pages: 6}";
    assert_contains(&suggested(&home).await, rule);
}

#[tokio::test]
async fn receipts_from_off_are_judged_by_the_embedded_cap() {
    let home = Home::with_policy(json!({"mode": "off"}));
    cut(&home, "small", 200).await;
    assert_contains(&suggested(&home).await, "rules: []");
    cut(&home, "near", 300).await;
    assert_contains(&suggested(&home).await, "\"near\"\n    initial: {bytes: 18 KiB");
}

#[tokio::test]
async fn any_name_gives_a_valid_rule_for_that_name_alone() {
    let home = Home::new();
    for tool in ["a*", "[x]?", "no", "q\": #{", "two\nlines", "é\u{2028}\u{fffe}", " ", "b\\"] {
        cut(&home, tool, 100).await;
    }
    suggested(&home).await;
    for (tool, passes) in [("a*", true), ("ab", false), ("[x]?", true), ("no", true), ("b\\", true)]
    {
        let cut = format!("cut --policy suggested.yaml --mode enforce --tool {tool}");
        assert_eq!(home.pipe(&prose(100), &cut).await.success() == prose(100), passes, "{tool}");
    }
}

#[tokio::test]
async fn a_half_written_last_line_is_skipped_and_any_other_fault_is_named() {
    let home = Home::new();
    cut(&home, "near", 100).await;
    let (receipts, yaml) = (home.read("state/receipts.jsonl"), suggested(&home).await);
    let torn = format!("{receipts}{}", &receipts[..40]);
    assert_eq!(home.pipe(&torn, "policy suggest -").await.success(), yaml);

    home.write("bad.jsonl", format!("{receipts}oops\n"));
    assert_contains(&home.run("policy suggest bad.jsonl").await.failure(2), "bad.jsonl: line 2");
    assert_contains(&home.run("policy suggest absent").await.failure(2), "absent");
    assert_contains(&home.run("policy suggest -").await.failure(1), "no result");
}
