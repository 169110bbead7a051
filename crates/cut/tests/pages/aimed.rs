//! The queries `outline` and `about`, and the queries that a notice suggests.

use serde_json::{Value, json};
use weir_cut::ContinueVia;
use weir_policy::ViewName;

use crate::ask::{ask, lines, numbered};
use crate::reader::Reader;

fn manual() -> String {
    let section = |n| format!("## Part {n}\n\nSome words on the part, with `code` in them.\n\n");
    format!("# Manual\n\n{}", (0..300).map(section).collect::<Vec<_>>().concat())
}

fn orders() -> String {
    let order = |id: u32| match id % 2 {
        0 => json!({"id": id, "buyer": {"name": format!("b{id}")}, "tags": ["new"]}),
        _ => json!({"id": id, "buyer": null}),
    };
    json!({"orders": (0..200).map(order).collect::<Value>(), "page": {"next": "p2"}}).to_string()
}

#[test]
fn the_outline_of_a_text_pages_through_its_headings() {
    for source in [manual(), json!({"content": manual()}).to_string()] {
        assert!(ask(&source, "outline=").len() > 1);
        let outline = lines(&source, "outline=");
        let parts: Vec<_> = outline.lines().filter(|row| row.contains(":  Part")).collect();
        let expected: Vec<_> = (0..300).map(|n| format!("{}:  Part {n}", 3 + 4 * n)).collect();
        assert_eq!(parts, expected);
    }
}

#[test]
fn the_outline_of_a_text_with_no_structure_samples_it() {
    let entry = |n| format!("2026-01-01T00:00:00Z INFO request {n} served\n");
    for text in [numbered(4000), (0..4000).map(entry).collect()] {
        let (source, outline): (Vec<_>, _) = (text.lines().collect(), lines(&text, "outline="));
        let rows = outline.lines().map(|row| row.split_once(':').unwrap());
        let rows: Vec<(usize, _)> = rows.map(|(at, text)| (at.parse().unwrap(), text)).collect();
        assert!(rows.iter().all(|&(number, text)| source[number - 1] == text), "{outline}");
        assert!((20..100).contains(&rows.len()) && rows.last().unwrap().0 > 3800, "{outline}");
    }
}

#[test]
fn the_outline_of_json_has_its_keys_and_the_fields_of_its_items() {
    let outline = lines(&orders(), "outline=");
    for row in [
        "/orders: array, 200 items, ",
        "/orders/*/id: number, such as 0\n",
        "/orders/*/buyer: object or null\n",
        "/orders/*/buyer/name: string, in 100 of 200, such as \"b0\"\n",
        "/orders/*/tags/*: string, in 100 of 200",
        "/page/next: string, \"p2\"\n",
    ] {
        assert!(outline.contains(row), "{row} is not in:\n{outline}");
    }
    let selected = lines(&orders(), "outline=&select=/page");
    assert!(selected.contains("/page/next") && !selected.contains("/orders"), "{selected}");
    assert!(lines("{\"a\":1}\n{\"b\":2}\n", "outline=").contains("/*/b: number, in 1 of 2"));
}

#[test]
fn about_aims_the_overview_at_its_words() {
    let text =
        (0..2000).map(|n| format!("The note {n} is on w{n}x.\n")).collect::<Vec<_>>().concat();
    let document = json!({"rows": vec![0; 40_000], "notes": text}).to_string();
    for (source, select) in [(&text, ""), (&document, "&select=/notes")] {
        let pages = ask(source, &format!("about=w1234x{select}"));
        assert!(pages[0].text().0.contains("The note 1234 is on w1234x."));
        assert_eq!(pages[1..].iter().map(|page| page.text().0).collect::<String>(), text);
    }
    for written in ["about=b124", "about=b124&select=/orders"] {
        assert!(ask(&orders(), written)[0].page.body.contains(r#""name":"b124""#), "{written}");
    }
}

#[test]
fn a_notice_leads_with_the_query_for_its_kind_and_names_its_token_once() {
    let continue_via = ContinueVia::Tool("read_more".to_owned());
    let reader = Reader { continue_via, ..Reader::new(2048, 10) };
    for (source, lead) in [
        (manual(), "dd lines=A-B, about=WORDS"),
        (numbered(900), "dd about=WORDS, search=REGEX"),
        ("word ".repeat(2000), "dd search=REGEX, about=WORDS or bytes=A-B"),
        (orders(), "dd sql='SELECT ... FROM items', "),
    ] {
        for view in [ViewName::Auto, ViewName::Overview] {
            let pages = reader.read(&source, &reader.survey(&source, None), |it| it.first(view));
            let page = &pages[0].page.body;
            assert!(page.contains(lead) && page.matches("w1_token").count() == 1, "{page}");
        }
    }
}
