//! A replay's verdict, and its curve of evidence against the cap.

use serde_json::{Value, json};

use crate::support::samples::prose;
use crate::support::{Home, assert_contains, assert_includes};

fn add_cases(home: &Home, count: usize, expect: &[&str], lines: usize) {
    for number in 0..count {
        let case = json!({"tool": "notes", "expect": expect});
        home.add_case(&format!("{lines}-{}-{number}", expect.len()), case, prose(lines));
    }
}

/// The kind of the verdict, whose words the terminal and the top of the page must both give.
async fn verdict(home: &Home) -> Value {
    let said = home.replay("--out report").await.success();
    let verdict = home.json("report/enforce.json")["verdict"].take();
    let page = home.read("report/report.html");
    let (top, _) = page.split_once("<svg").unwrap();
    for sentence in verdict["reasons"].as_array().unwrap().iter().chain([&verdict["headline"]]) {
        assert_contains(&said, sentence.as_str().unwrap());
        assert_contains(top, sentence.as_str().unwrap());
    }
    verdict["kind"].clone()
}

#[tokio::test]
async fn only_cut_results_with_labels_count_towards_a_verdict() {
    let home = Home::new();
    add_cases(&home, 20, &["day 1,"], 2);
    assert_eq!(verdict(&home).await, "nothing_cut");
    add_cases(&home, 19, &["day 1,"], 200);
    add_cases(&home, 3, &[], 200);
    assert_eq!(verdict(&home).await, "too_few_labels");
    add_cases(&home, 1, &["day 1,"], 201);
    assert_eq!(verdict(&home).await, "worth_enforcing");
}

#[tokio::test]
async fn it_weighs_evidence_against_bytes() {
    for (pages, evidence, kind) in [
        (1, "day 200,", "loses_evidence"),
        (9, "day 200,", "net_loss"),
        (9, "day 90,", "needs_reading"),
    ] {
        let home = Home::with_allowance(json!({"pages": pages}));
        add_cases(&home, 20, &[evidence], 200);
        assert_eq!(verdict(&home).await, kind);
    }
}

#[tokio::test]
async fn each_point_of_the_curve_is_what_a_policy_with_that_cap_gives() {
    let home = Home::new();
    let expect = ["day 20,", "day 50,", "day 100,", "day 200,", "day 400,"];
    home.add_case("long", json!({"tool": "notes", "expect": expect}), prose(700));
    home.add_case("brief", json!({"tool": "memo", "expect": ["day 45,"]}), prose(50));
    home.add_case("plain", json!({"tool": "memo"}), prose(300));
    let curve = home.enforced().await["curve"].take();
    let points = curve["all"].as_array().unwrap();
    let recalls: Vec<_> = points.iter().map(|point| point["first_page_recall"].clone()).collect();
    assert_eq!(recalls, [0.1, 0.7, 0.8, 0.9, 1.0, 1.0]);
    for (index, point) in points.iter().enumerate() {
        home.set_policy(json!({"default": {"initial": {"bytes": point["cap_bytes"]}}}));
        let run = home.enforced().await;
        for (figures, point) in
            [(&run["totals"], point), (&run["tools"]["memo"], &curve["tools"]["memo"][index])]
        {
            let mut point = point.clone();
            point.as_object_mut().unwrap().remove("cap_bytes");
            assert_includes(figures, &point);
        }
    }
}

#[tokio::test]
async fn the_page_keeps_only_the_cases_that_missed_the_most() {
    let home = Home::new();
    add_cases(&home, 110, &[], 2);
    home.add_case("z-worst", json!({"tool": "notes", "expect": ["day 90,"]}), prose(100));
    assert_eq!(home.enforced().await["cases"].as_array().unwrap().len(), 111);
    let page = home.read("report/report.html");
    assert_eq!(page.matches("<details").count(), 100);
    assert_contains(page.split("<details").nth(1).unwrap(), "z-worst");
    assert_contains(&page, "These 100 of 111");
}
