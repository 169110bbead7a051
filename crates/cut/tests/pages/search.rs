//! Searches count their matches, and reach each one wherever it is.

use serde_json::{Value, json};

use crate::ask::{ask, lines, numbered};

/// One line of 400 kB with 102 needles.
fn long_line() -> String {
    (0..102).map(|n| format!("{} needle{n:03} ", "é\"".repeat(1307))).collect::<Vec<_>>().concat()
}

/// The notice of the first page, which is an array.
fn notice(source: &Value, written: &str) -> Value {
    let page: Value = ask(&source.to_string(), written)[0].page.body.parse().unwrap();
    page.as_array().unwrap().last().unwrap()["_weir"].clone()
}

#[test]
fn context_sets_the_lines_around_each_match() {
    let text = numbered(900);
    assert_eq!(lines(&text, "search=^line (5|50)$&context=0"), "5:line 5\n50:line 50\n");
    assert_eq!(lines(&text, "search=^line 50$&context=7").lines().count(), 15);
    let wide = lines(&text, "search=^line 500$&context=400");
    assert!(wide.contains("470-line 470\n") && wide.contains("500:") && wide.contains("530-line"));

    let rows = lines(&text, "search=[05]0$&context=1");
    assert_eq!(rows.lines().filter(|row| row.contains("-line")).count(), 2 * 18 - 1);
}

#[test]
fn every_page_counts_the_matches_and_not_only_their_lines() {
    let pages = ask(&"a cat and a cat\nno\n".repeat(300), "search=cat");
    assert!(pages.len() > 1);
    for page in &pages {
        let notice = page.text().1;
        assert!(notice.contains("600 matches in all") && notice.contains(" of 300,"), "{notice}");
    }
    let endless = ask(&("a".repeat(1000) + "\n").repeat(101), "search=a&context=0");
    assert!(endless[0].text().1.contains("Over 100101 matches"));
}

#[test]
fn every_match_in_a_long_line_is_shown_once_with_its_bytes() {
    let text = format!("first\n{}\nlast", long_line());
    for source in [text.clone(), json!({"body": text}).to_string()] {
        let pages = ask(&source, "search=needle\\d+");
        assert!(pages.len() > 1 && pages[0].text().1.contains("102 matches in all"));
        let rows = pages.iter().flat_map(|page| page.text().0.lines());
        let windows: Vec<_> = rows.filter_map(|row| row.strip_prefix("2:")).collect();
        assert_eq!(windows.len(), 102);
        for (n, window) in windows.into_iter().enumerate() {
            let (shown, range) = window.trim_end_matches(']').split_once(" [bytes ").unwrap();
            assert!(shown.contains(&format!("needle{n:03}")), "{shown}");
            if n % 25 == 1 {
                assert_eq!(lines(&source, &format!("bytes={range}")), shown.trim_matches('…'));
            }
        }
    }
}

#[test]
fn a_match_outside_the_items_comes_with_its_pointer_and_value() {
    let rows: Value = (0..200).map(|id| json!({"id": id, "name": format!("row {id}")})).collect();
    let source = json!({"rows": rows, "meta": {"owner": "Ann", "quota": 7777, "last": "row 199"}});
    let matches = |written| notice(&source, written)["matches"].clone();
    assert_eq!(matches("search=Ann"), json!([{"path": "/meta/owner", "value": "Ann"}]));
    for written in ["search=7777", "search=quota", "search=\"quota\": 7"] {
        assert_eq!(matches(written), json!([{"path": "/meta/quota", "value": 7777}]));
    }
    let both = notice(&source, "search=row 199");
    assert_eq!((&both["shown"], &both["matches"][0]["path"]), (&json!(1), &json!("/meta/last")));
    assert_eq!(matches("search=row 198"), Value::Null);

    let result = json!({"exit_code": 1, "stdout": numbered(900)}).to_string();
    assert_eq!(lines(&result, "search=exit_code"), r#"{"path":"/exit_code","value":1}"#);
}

#[test]
fn a_match_late_in_a_long_item_comes_with_its_pointer_and_value() {
    let body = format!("{}the lost key{}", "wörd\n".repeat(4000), " and so on".repeat(900));
    let source = json!([{"id": 0}, {"id": 1, "body": body}, {"id": 2, "body": "a lost key"}]);
    let found = &notice(&source, "search=lost key")["matches"][0];
    let value = found["value"].as_str().unwrap();
    assert!(found["path"] == "/1/body" && value.contains("the lost key"), "{found}");

    let source = source.to_string();
    let read = format!("select=/1/body&bytes={}", found["bytes"].as_str().unwrap());
    assert_eq!(lines(&source, &read).replace('\n', " "), value.trim_matches('…'));
    let pages = ask(&source, "search=lost key");
    assert!(pages[0].page.body.contains(r#""id":1"#) && pages[1].page.body.contains(r#""id":2"#));
}
