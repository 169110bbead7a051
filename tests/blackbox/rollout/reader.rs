//! How a replay's reader looks for evidence that is not on the first page.

use serde_json::{Value, json};

use crate::support::samples::{prose, prose_lines};
use crate::support::{Home, assert_contains, assert_includes};

async fn read(case: Value, body: &str) -> (Home, Value) {
    let home = Home::new();
    home.add_case("a", case, body);
    let case = home.enforced().await["cases"][0].take();
    (home, case)
}

fn diary() -> String {
    format!("{}The heron nested by the sluice.\n{}", prose(500), prose_lines(501..=600))
}

#[tokio::test]
async fn hints_lead_it_to_the_evidence_in_one_call() {
    let case = json!({"tool": "t", "task": "Where is the heron?", "expect": ["by the sluice"]});
    let (home, case) = read(case, &diary()).await;
    let found = json!({"queries": ["about"], "continuation_calls": 1, "evidence_on_page": [2]});
    assert_includes(&case, &found);
    assert_contains(&home.read("report/report.html"), "by the query <code>about");
}

#[tokio::test]
async fn its_queries_do_not_depend_on_what_is_expected() {
    let mut costs = Vec::new();
    for expect in ["day 293,", "day 294,"] {
        let case = json!({"tool": "t", "task": "Where is the heron?", "expect": [expect]});
        let (_, case) = read(case, &diary()).await;
        assert_eq!(case["queries"].as_array().unwrap()[..2], ["about", "outline"]);
        assert!(case["evidence_on_page"][0].as_u64() > Some(4), "{case}");
        costs.push(case["continuation_bytes"].clone());
    }
    assert_eq!(costs[0], costs[1]);
}

#[tokio::test]
async fn it_reads_the_section_that_the_hints_name() {
    let section = |(number, title): (usize, &str)| {
        format!("## {title}\n\n{}\n", prose_lines(number * 60 + 1..=number * 60 + 60))
    };
    let titles = ["Spring", "Summer", "Autumn", "Winter", "Floods", "Drought"];
    let body: String = titles.into_iter().enumerate().map(section).collect();
    let expect: Vec<_> = (241..=300).map(|day| format!("day {day},")).collect();
    let case = json!({"tool": "t", "thought": "Look at the floods.", "expect": expect});
    let (_, case) = read(case, &format!("# Diary\n\n{body}")).await;
    assert_eq!(case["queries"], json!(["about", "outline", "lines"]));
    assert_eq!(case["continuation_calls"], 3);
}

/// Cases in a released baseline have at most arguments, so their figures stay as they were.
#[tokio::test]
async fn it_only_pages_without_a_task_or_a_thought_or_in_a_short_result() {
    let fetched = json!({"tool": "t", "arguments": {"q": "heron"}, "expect": ["by the sluice"]});
    let short = json!({"tool": "t", "task": "Where is the heron?", "expect": ["day 150,"]});
    for (case, body) in [(fetched, diary()), (short, prose(150))] {
        let (_, case) = read(case, &body).await;
        assert_eq!(case["queries"], Value::Null);
        assert!(case["evidence_on_page"][0].as_u64() > Some(2), "{case}");
    }
}
