//! JSON and JSON Lines, alone or within text.

use serde_json::{Value, json};
use weir_cut::{ContinueVia, Cutter, Hints, Layout, LayoutOptions, NoticeOptions};
use weir_policy::Cap;

use crate::page::overview;

fn issue(number: usize) -> Value {
    json!({
        "url": format!("https://api.example.test/issues/{number}"),
        "labels_url": format!("https://api.example.test/issues/{number}/labels{{/name}}"),
        "node_id": format!("I_kwDO{number}"),
        "number": number,
        "title": format!("Fault {number} in the parser"),
        "repository": "shop/parser",
        "body": format!("Steps for fault {number}. ").repeat(40),
    })
}

fn issues(count: usize) -> Value {
    (0..count).map(issue).collect()
}

fn parsed(source: &Value, bytes: usize, about: &str) -> Value {
    serde_json::from_str(&overview(&source.to_string(), bytes, about)).unwrap()
}

/// The indices that the notice gives for the items of the main part.
fn indices(notice: &Value) -> Vec<usize> {
    let range = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        first.parse().unwrap()..=last.parse().unwrap()
    };
    notice["cut"][0]["items"].as_str().unwrap().split(',').flat_map(range).collect()
}

fn service_log() -> String {
    let record = |second: usize| {
        let (level, msg) = match second {
            400 | 700 => ("error", "pool exhausted"),
            550 => ("info", "конфигурация перечитана"),
            _ => ("info", "served"),
        };
        json!({"ts": format!("t+{second}s"), "level": level, "msg": msg}).to_string() + "\n"
    };
    (0..1000).map(record).collect()
}

#[test]
fn every_item_is_named_before_any_is_shown_whole() {
    let page = parsed(&issues(40), 4096, "");
    for number in 0..40 {
        assert_eq!(page[number]["title"], issue(number)["title"]);
    }
    assert_eq!(page[0]["repository"], "shop/parser");
    assert_eq!(page[9].get("repository"), None);
    let omitted = page[40]["_weir"]["cut"][0]["omitted"].as_str().unwrap();
    assert!(omitted.contains("node_id") && omitted.contains("labels_url"), "{omitted}");
}

#[test]
fn a_late_item_that_fails_or_matches_is_shown_with_its_index() {
    let mut source = issues(900);
    for (number, item) in source.as_array_mut().unwrap().iter_mut().enumerate() {
        item["conclusion"] = if number == 613 { "failure" } else { "success" }.into();
    }
    source[402]["title"] = "Coupons are applied twice".into();
    let page = parsed(&source, 4096, "why is the coupon wrong");
    let (notice, items) = page.as_array().unwrap().split_last().unwrap();
    let numbers: Vec<_> = items.iter().map(|item| item["number"].clone()).collect();
    assert_eq!(numbers, indices(&notice["_weir"]));
    for number in [402, 613] {
        let item = items.iter().find(|item| item["number"] == number).unwrap();
        assert!(item["body"].as_str().unwrap().starts_with("Steps"), "{item}");
    }
}

#[test]
fn a_series_shows_its_ends_and_its_extremes() {
    let series = |host: usize| {
        let value = |at| if at == 200 + host { 9000 } else { 100 + at % 7 };
        let points: Value = (0..500).map(|at| json!([5000 + at, value(at).to_string()])).collect();
        json!({"metric": {"instance": format!("host-{host}")}, "values": points})
    };
    let source = json!({"data": {"result": (0..12).map(series).collect::<Value>()}});
    let page = parsed(&source, 4096, "");
    for host in 0..12 {
        let points = page["data"]["result"][host]["values"].as_array().unwrap();
        assert_eq!((&points[0][0], &points.last().unwrap()[0]), (&json!(5000), &json!(5499)));
        let peak = points.iter().position(|point| point[1] == "9000").unwrap();
        assert!(points[peak - 1].as_str().unwrap().ends_with(&format!("-{}]", 199 + host)));
    }
}

#[test]
fn long_strings_share_the_room_and_base64_takes_none() {
    let prose = |topic| {
        (0..400).map(|n| format!("{topic} {}\n", "x".repeat(n % 50))).collect::<Vec<_>>().concat()
    };
    let source = json!({"a": prose("one"), "b": prose("two"), "image": "iVBORw0K".repeat(500)});
    let page = parsed(&source, 4096, "");
    assert_eq!(page["image"], "[… base64, 4000 bytes]");
    let [a, b] = ["a", "b"].map(|key| page[key].as_str().unwrap().len());
    assert!(a > 100 && a < 2 * b && b < 2 * a, "{page}");
}

#[test]
fn json_in_a_string_stays_json() {
    let page = parsed(&json!({"text": issues(30).to_string()}), 4096, "");
    let inner: Value = serde_json::from_str(page["text"].as_str().unwrap()).unwrap();
    assert_eq!(inner[29]["number"], 29);
    assert!(inner[29]["[…]"].is_number(), "{inner}");
}

#[test]
fn a_table_keeps_its_columns_and_its_cursor_and_sums_up_its_rows() {
    let row = |id: usize| json!([id, if id == 777 { "refunded" } else { "paid" }, id % 90]);
    let rows: Value = (0..2000).map(row).collect();
    let source =
        json!({"columns": ["id", "state", "sum"], "rows": rows, "next_cursor": "Ab".repeat(200)});
    let page = parsed(&source, 4096, "");
    assert_eq!(
        (&page["columns"], &page["next_cursor"]),
        (&source["columns"], &source["next_cursor"])
    );
    assert!([0, 777, 1999].iter().all(|&id| page["rows"].as_array().unwrap().contains(&row(id))));
    assert!(page["_weir"]["cut"][0]["columns"].as_str().unwrap().contains("sum: 0 to 89"));
    assert!(page["_weir"]["note"].as_str().unwrap().contains("own cursor"));
}

#[test]
fn a_log_shows_what_failed_or_stands_out_with_its_neighbours() {
    let (log, stray) = (service_log(), "npm warn deprecated\n");
    let with_stray = log.replacen('\n', &format!("\n{stray}"), 1);
    for source in [&log, &with_stray, &format!("<tool_output>\n{log}</tool_output>")] {
        let page = overview(source, 2500, "");
        for second in [0, 399, 400, 401, 550, 700, 999] {
            let record = log.lines().nth(second).unwrap();
            assert!(page.lines().any(|line| line == record), "{record} is not in:\n{page}");
        }
        assert_eq!(page.contains(stray), source.contains(stray));
    }
}

#[test]
fn wrapped_or_broken_json_has_the_same_breadth() {
    let (compact, pretty) = (issues(30).to_string(), format!("{:#}", issues(30)));
    let numbered: Vec<_> =
        pretty.lines().zip(1..).map(|(line, n)| format!("{n:6}\t{line}")).collect();
    for source in [
        format!("npm warn Unknown config\r\n{compact}\r\n"),
        format!("Here it is:\n```json\n{pretty}\n```\n"),
        format!("Result: {compact}"),
        numbered.join("\n"),
        compact.replace("Steps", "C:\\Steps\n").replace("\"shop/parser\"", "NaN"),
        issues(31).to_string()[..compact.len() + 300].to_owned(),
    ] {
        let page = overview(&source, 4096, "");
        assert!((0..30).all(|n| page.contains(&format!("Fault {n} in the parser"))), "{page}");
    }
}

#[test]
fn the_item_cap_holds_and_paging_starts_again_and_a_detached_page_has_no_marks() {
    let item = |id: usize| json!({"id": id, "values": (0..300).collect::<Value>()});
    let source = (0..50).map(item).collect::<Value>().to_string();
    let layout = Layout::survey(source.as_bytes(), &LayoutOptions::default());
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 4096, items: 7 });
    let options = NoticeOptions {
        token: Some("t"),
        continue_via: &ContinueVia::Nowhere,
        remarks: &[],
        intact: true,
        detached: true,
    };
    let draft = cutter.overview(&Hints::default());
    let items: Vec<Value> = serde_json::from_str(&draft.finish(&options).body).unwrap();
    assert_eq!((items.len(), draft.items()), (7, Some(7)));
    assert!(items.iter().flat_map(|item| item["values"].as_array().unwrap()).all(Value::is_number));
    let next: Value =
        serde_json::from_str(&cutter.resume(draft.next()).finish(&options).body).unwrap();
    assert_eq!(next[0], item(0));
}

#[test]
fn a_gap_in_json_within_text_gives_a_count_and_no_range() {
    let items: Vec<_> = (0..600).map(|id| format!(r#"{{"id":{id},"status":"ok"}}"#)).collect();
    let page = overview(&format!("<output>{{\"items\":[{}]}}</output>", items.join(",")), 2048, "");
    assert!(page.contains(" items]\"") && !page.contains("[… items"), "{page}");
}
