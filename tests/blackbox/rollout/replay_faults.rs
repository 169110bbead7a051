//! On bad input, `weir replay` names the file and leaves the earlier report intact.

use std::fs;

use serde_json::json;

use super::corpus::REPORT;
use crate::support::samples::prose;
use crate::support::{Home, assert_contains};

async fn with_report() -> (Home, [String; 4]) {
    let home = Home::new();
    home.add_case("good", json!({"tool": "t"}), prose(200));
    home.enforced().await;
    let earlier = home.report("report");
    home.add_case("more", json!({"tool": "t"}), prose(300));
    (home, earlier)
}

#[tokio::test]
async fn a_broken_case_is_named() {
    let (home, earlier) = with_report().await;
    home.write("corpus/plain.gz", "not compressed");
    for (case, cause) in [
        ("", "not a case"),
        (r#"{"tool": "t", "body_fi"#, "not a case"),
        (r#"{"body_file": "good.body"}"#, "`tool`"),
        (r#"{"tool": "t", "body_file": "good.body", "expects": []}"#, "`expects`"),
        (r#"{"tool": "t", "body_file": "good.body", "expect": [" "]}"#, "is empty"),
        (r#"{"tool": "t", "body_file": "absent.log"}"#, "absent.log"),
        (r#"{"tool": "t", "body_file": "plain.gz"}"#, "plain.gz"),
        (r#"{"tool": "t", "body_file": "../policy.json"}"#, "out of the corpus"),
    ] {
        home.write("corpus/wrong.json", case);
        let message = home.replay("--out report").await.failure(2);
        assert_contains(&message, "corpus/wrong.json");
        assert_contains(&message, cause);
        assert_eq!(home.report("report"), earlier);
        assert_eq!(home.list("report").len(), REPORT.len());
    }
}

#[tokio::test]
async fn a_wrong_folder_is_named() {
    let (home, earlier) = with_report().await;
    fs::create_dir(home.path("empty")).unwrap();
    for (arguments, named) in [
        ("absent --out report", "absent"),
        ("empty --out report", "empty"),
        ("corpus --out report --baseline empty", "empty/enforce.json"),
        ("corpus --out corpus/.", "--out"),
    ] {
        assert_contains(&home.run(&format!("replay {arguments}")).await.failure(2), named);
        assert_eq!(home.report("report"), earlier);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_written_leaves_the_others_as_they_were() {
    let (home, earlier) = with_report().await;
    fs::remove_file(home.path("report/report.html")).unwrap();
    fs::create_dir(home.path("report/report.html")).unwrap();
    assert_contains(&home.replay("--out report").await.failure(1), "report.html");
    for (name, text) in REPORT.iter().zip(&earlier).take(3) {
        assert_eq!(&home.read(&format!("report/{name}")), text);
    }
    assert_eq!(home.list("report").len(), REPORT.len());
}
