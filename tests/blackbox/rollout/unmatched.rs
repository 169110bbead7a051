//! `weir replay` names the rules that matched no case.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, assert_contains};

#[tokio::test]
async fn a_rule_that_matched_nothing_is_named_with_the_nearest_tool() {
    let rule = |tool| json!({"tool": tool, "view": "head"});
    let home = Home::with_policy(json!({"rules": [
        rule("serch_issues"),
        rule("search_issues"),
        // The exact name takes this glob's calls, but the glob does match them.
        rule("search_*"),
        // A runtime's prefix is no part of a name at a hook, and is one anywhere else.
        rule("get_patch"),
        rule("read_file"),
        {"tool": "search_issues", "route": "<b>github", "view": "head"},
    ]}));
    home.add_case("a", json!({"tool": "search_issues"}), prose(2));
    home.add_case("b", json!({"tool": "mcp__git__get_patch", "seam": "hook"}), prose(2));
    home.add_case("c", json!({"tool": "mcp__files__read_file"}), prose(2));

    let shown: Value = home.replay("--out report --json").await.success().parse().unwrap();
    let expected = json!([
        {"rule": 0, "tool": "serch_issues", "nearest_tool": "search_issues"},
        {"rule": 4, "tool": "read_file", "nearest_tool": "mcp__files__read_file"},
        {"rule": 5, "tool": "search_issues", "route": "<b>github",
         "nearest_tool": "search_issues", "nearest_route": "replay"},
    ]);
    assert_eq!(shown["unmatched_rules"], expected);

    let note = "rules[0] (`serch_issues`) matched nothing; the nearest tool is `search_issues`";
    assert_contains(&home.replay("--out report").await.success(), note);
    let html = home.read("report/report.html");
    assert_contains(&html, note);
    assert_contains(&html, "on the route `&lt;b&gt;github`");
}
