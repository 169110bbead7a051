//! What a replay counts as having seen a case's evidence.

use serde_json::json;

use crate::support::samples::{log, prose, rows};
use crate::support::{Home, assert_contains};

#[tokio::test]
async fn a_notice_is_no_evidence_and_colour_hides_none() {
    let home = Home::new();
    home.add_case("a", json!({"tool": "t", "expect": ["weir", "Compiling unit-1 ✓"]}), log(200));
    let object = json!({"results": rows(30), "zone": "last"}).to_string();
    home.add_case(
        "b",
        json!({"tool": "t", "expect": ["shown", "Row 0", "last", "Row 29"]}),
        object,
    );
    let cases = &home.enforced().await["cases"];
    assert_eq!(cases[0]["evidence_on_page"], json!([null, 1]));
    assert_eq!(cases[1]["evidence_on_page"], json!([null, 1, 1, 3]));
}

#[tokio::test]
async fn evidence_copied_from_indented_json_is_found_on_its_compact_pages() {
    let home = Home::new();
    let expect = json!([r#""title": "Row 3""#, r#""id": 15, "title""#, "Row3"]);
    home.add_case("a", json!({"tool": "t", "expect": expect}), format!("{:#}", json!(rows(30))));
    assert_eq!(home.enforced().await["cases"][0]["evidence_on_page"], json!([1, 2, null]));
}

#[tokio::test]
async fn evidence_in_a_json_string_is_found_with_or_without_its_escapes() {
    let home = Home::new();
    let text = format!("say \"first\"\n{}say \"last\"\n", prose(90));
    let expect = [r#"say "first""#, r#"say \"first\""#, r#"say "last""#, r#"say \"last\""#];
    home.add_case("a", json!({"tool": "t", "expect": expect}), json!({"text": text}).to_string());
    assert_eq!(home.enforced().await["cases"][0]["evidence_on_page"], json!([1, 1, 2, 2]));
    assert_eq!(home.json("report/off.json")["totals"]["evidence_reached"], 4);
}

#[tokio::test]
async fn evidence_that_only_a_query_reaches_is_not_called_absent() {
    let home = Home::new();
    let body = json!({"rows": [{"note": prose(200)}, {"note": "short"}]}).to_string();
    home.add_case("a", json!({"tool": "t", "expect": ["day 200,"]}), body);
    assert_eq!(home.enforced().await["totals"]["evidence_reached"], 0);
    assert_contains(&home.read("report/report.html"), "In the result, but paging does not reach");
}
