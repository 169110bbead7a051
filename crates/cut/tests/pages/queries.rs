//! What each query answers, and that any answer keeps to the budget.

use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use weir_cut::{Format, Query};
use weir_policy::ViewName;

use crate::arbitrary::{config, document, reader, space, text};
use crate::ask::{ask, ask_as, lines, numbered, query, refusal, values};
use crate::reader::Reader;

fn items(source: &str, written: &str) -> Value {
    values(source, written).iter().flat_map(|page| page.as_array().unwrap().clone()).collect()
}

fn issues() -> String {
    let issue = |id: u32| {
        let state = ["open", "closed", "open"][id as usize % 3];
        json!({"id": id, "state": state, "user": {"login": format!("u{}", id % 2)}})
    };
    format!(
        "{:#}",
        json!({"issues": (0..90).map(issue).collect::<Value>(), "next": "p2", "query": "zebra"})
    )
}

#[test]
fn a_search_numbers_its_lines_and_merges_their_context() {
    assert_eq!(
        lines(&numbered(900), "search=^line (1|4|500)$"),
        "1:line 1\n2-line 2\n3-line 3\n4:line 4\n5-line 5\n6-line 6\n--\n\
         498-line 498\n499-line 499\n500:line 500\n501-line 501\n502-line 502\n"
    );
    assert_eq!(lines(&numbered(900), "search=line 7.$&lines=79-80"), "79:line 79\n80-line 80\n");
}

#[test]
fn the_pages_of_a_search_show_each_match_once() {
    let pages = ask(&numbered(3000), "search=7$");
    assert!(pages.len() > 3 && pages[0].text().1.contains("of 300,"));
    let shown = pages.iter().flat_map(|page| page.text().0.lines());
    let matches: Vec<usize> =
        shown.filter_map(|line| line.split_once(':')?.0.parse().ok()).collect();
    assert_eq!(matches, (7..3000).step_by(10).collect::<Vec<_>>());
}

#[test]
fn a_search_sees_text_as_its_reader_does() {
    assert_eq!(lines("\x1b[31merror\x1b[0m: no\r\n", "search=^error: no$"), "1:error: no\n");
    assert_eq!(lines("call f(x\n", "search=f(x"), "1:call f(x\n");
    let wide = format!("{0}needle{0}", "é".repeat(9000));
    let excerpt = lines(&wide, "search=needle");
    assert!(
        excerpt.starts_with("1:…é")
            && excerpt.contains("éneedleé")
            && excerpt.contains("é… [bytes ")
    );
}

#[test]
fn a_search_looks_in_every_string_of_a_command_result() {
    let source =
        json!({"stderr": "no such \"file\"", "stdout": numbered(900) + " file"}).to_string();
    assert_eq!(
        lines(&source, "search=file"),
        "In /stderr:\n1:no such \"file\"\nIn /stdout:\n898-line 898\n899-line 899\n900:line 900 file\n"
    );
    assert_eq!(lines(&source, "lines=2-3"), "line 2\nline 3\n");
    assert_eq!(lines(&source, "select=/stderr"), "no such \"file\"");
}

#[test]
fn a_search_with_no_match_says_so() {
    assert!(ask(&numbered(9), "search=zebra")[0].text().1.contains("No match"));
    let (content, notice) = ask(&issues(), "search=zebra")[0].json("_weir");
    assert_eq!((content.spell("").as_str(), notice.total), ("[]", 0));
    assert!(notice.note.starts_with("No match among the items at /issues. Something outside"));
}

#[test]
fn items_are_picked_by_range_and_pattern_and_reduced_to_fields() {
    let ids = |ids: &[u32]| ids.iter().map(|id| json!({"id": id})).collect::<Value>();
    assert_eq!(items(&issues(), "items=87-500&fields=id"), ids(&[87, 88, 89]));
    assert_eq!(items(&issues(), "items=0-6&fields=id&search=\"state\":\"closed\""), ids(&[1, 4]));
    assert_eq!(
        items(&issues(), "fields=id&search=^closed$"),
        ids(&(1..90).step_by(3).collect::<Vec<_>>())
    );
    let page = &ask(&issues(), "items=1&fields=user.login, id,absent")[0];
    assert!(page.page.body.starts_with(r#"[{"id":1,"user.login":"u1"},{"_weir""#));
}

#[test]
fn a_field_that_no_item_has_is_named() {
    let note = ask(&issues(), "fields=id,nope")[0].json("_weir").1.note;
    assert!(note.starts_with("No item has the field nope. Showing items 0-9"), "{note}");
    assert!(!ask(&issues(), "fields=id")[0].page.body.contains("No item"));
    assert!(refusal(&issues(), "count_by=nope").contains("(nope)"));
}

#[test]
fn text_that_is_nearly_json_says_where_and_why_it_is_not() {
    for (source, why, place) in [
        ("[{\"a\": 1},\n {\"a\": NaN}]", "NaN is no JSON value", "line 2 column 8"),
        ("[{\"a\": 1},\n\n// two\n{\"a\": 2}]", "no comments", "line 3 column 1"),
        ("{\"a\":1}\n{\"a\":-Infinity}\n", "Infinity", "line 2"),
        ("Here:\n```json\n[{\"a\": 1}]\n```", "Markdown fence", "line 2"),
        ("[{\"a\": 1},\n{\"a", "breaks off", "line 2"),
    ] {
        for written in ["fields=a", "select=/0"] {
            let refusal = refusal(source, written);
            assert!(refusal.contains(why) && refusal.contains(place), "{refusal}");
        }
    }
    assert!(!refusal(&numbered(9), "fields=a").contains("JSON"));
}

#[test]
fn a_range_of_bytes_grows_to_whole_characters() {
    let text = "aé\n🦀z";
    for source in [text, r#"{"text":"a\u00e9\n\ud83e\udd80z"}"#] {
        for (range, expected) in [("0", "a"), ("2-3", "é\n"), ("5-5", "🦀"), ("3-99", "\n🦀z")]
        {
            assert_eq!(lines(source, &format!("bytes={range}")), expected, "{range}");
        }
        assert!(ask(source, "bytes=5-6")[0].text().1.contains("bytes 4-7 of 9"));
    }
}

#[test]
fn json_lines_answer_as_an_array() {
    let source = "{\"n\":1}\r\n{\"n\":2}\r\n{\"n\":2}\r\n";
    assert_eq!(ask(source, "items=1-2")[0].page.format, Format::Json);
    assert_eq!(items(source, "search=1"), json!([{"n": 1}]));
    assert_eq!(lines(source, "select=/2/n"), "2");
}

#[test]
fn counts_come_most_common_first_and_can_be_paged() {
    assert!(
        ask(&issues(), "count_by=state")[0]
            .page
            .body
            .starts_with(r#"{"open":60,"closed":30,"_weir""#)
    );
    assert_eq!(
        values(&issues(), "count_by=user.login&search=closed&items=0-9"),
        [json!({"u1": 2, "u0": 1})]
    );
    let many = (0..2000).map(|id| json!({"id": id})).collect::<Value>().to_string();
    let pages = values(&many, "count_by=id");
    assert!(pages.len() > 1);
    assert_eq!(pages.iter().map(|page| page.as_object().unwrap().len()).sum::<usize>(), 2000);
}

#[test]
fn select_reaches_any_value() {
    assert_eq!(values(&issues(), "select=/issues/3/user"), [json!({"login": "u1"})]);
    assert_eq!(lines(&issues(), "select=/issues/3/id"), "3");
    assert_eq!(items(&issues(), "select=/issues").as_array().unwrap().len(), 90);
    assert_eq!(values(&issues(), "select=&items=1-2"), [json!({"next": "p2", "query": "zebra"})]);
}

#[test]
fn a_bad_query_comes_with_an_example_that_works() {
    let command = json!({"files": ["a"], "stdout": numbered(900)}).to_string();
    let cases = [
        (
            numbered(9),
            &[
                "lines=0-3",
                "lines=5-2",
                "lines=10-12",
                "lines=x",
                "items=0-1",
                "select=/a",
                "search=",
                "bytes=999-",
                "bytes=0-5&lines=1",
                "context=3",
                "search=a&context=many",
                "about= ",
                "about=a&search=b",
                "outline=&lines=1",
                "search=(a{999}){999}",
            ][..],
        ),
        (
            issues(),
            &[
                "items=90-91",
                "items=-1",
                "select=issues",
                "select=/nope",
                "select=/issues/90",
                "select=/next/0",
                "fields=nope",
                "fields=",
                "count_by=nope",
                "lines=1-2&items=0-1",
                "count_by=id&fields=id",
                "search=a&context=1&fields=id",
                "bytes=0-9&items=0-1",
                "sql=SELECT 1&items=0-1",
            ],
        ),
        (command, &["items=0-1", "select=/files&fields=a", "select=/stdout&lines=999-"]),
    ];
    let reader = Reader::new(2048, 10);
    for (source, queries) in cases {
        for written in queries {
            let refusal = ask_as(&reader, &source, &query(written)).unwrap_err().to_string();
            let example = refusal.split_once("would work: ").unwrap().1;
            assert!(ask_as(&reader, &source, &query(example)).is_ok(), "{written}: {refusal}");
        }
    }
}

#[test]
fn a_result_with_its_own_cursor_says_to_read_the_rest_first() {
    let note = |source: &str| {
        let reader = Reader::new(4096, 10);
        let pages = reader
            .read(source, &reader.survey(source, None), |cutter| cutter.first(ViewName::Auto));
        pages[0].json("_weir").1.note
    };
    let rows: Value = (0..100).collect();
    for cursor in [json!({"next": "p2"}), json!({"pageInfo": {"endCursor": "x"}})] {
        let source = json!({"meta": cursor, "rows": rows}).to_string();
        assert!(note(&source).contains("Read the other 90 first"), "{source}");
    }
    assert!(!note(&json!({"next": null, "rows": rows}).to_string()).contains("first"));
    let linked: Value = (0..100).map(|id| json!({"id": id, "next": id + 1})).collect();
    assert!(!note(&linked.to_string()).contains("first"));
}

fn any_query() -> impl Strategy<Value = Query> {
    let part = |odds, values: &'static [&str]| {
        option::weighted(odds, select(values).prop_map(str::to_owned))
    };
    let search = part(0.5, &["", ".", "^", "a", "é+", "\\b", "(", "(?-u:\\x80)", "1.*2"]);
    let select = part(0.3, &["", "/0", "/1", "/a", "/0/0"]);
    let ranges = (part(0.2, &["1-", "2-3", "1"]), part(0.3, &["0-", "1-2", "0"]));
    let fields = (part(0.2, &["0", "a,0,1", "0.0"]), part(0.15, &["0", "a"]));
    let others = (part(0.1, &["0-", "1-2000", "3"]), part(0.15, &["0", "40"]));
    let filters = (search, ranges, select.clone(), fields, others).prop_map(
        |(search, (lines, items), select, (fields, count_by), (bytes, context))| Query {
            search,
            lines,
            items,
            select,
            fields,
            count_by,
            bytes,
            context,
            ..Query::default()
        },
    );
    let maps = (select, part(0.5, &["a", "é 1"])).prop_map(|(select, about)| Query {
        select,
        outline: about.is_none().then(String::new),
        about,
        ..Query::default()
    });
    prop_oneof![4 => filters, 1 => maps]
}

proptest! {
    #![proptest_config(config(400))]

    /// The reader checks the caps, and that each page advances.
    #[test]
    fn any_answer_is_well_formed_and_within_budget(
        source in prop_oneof![text(), (document(), space()).prop_map(|(root, space)| root.spell(space))],
        query in any_query(),
        reader in reader(),
    ) {
        match ask_as(&reader, &source, &query) {
            Err(refusal) => assert!(refusal.to_string().len() < 800),
            Ok(pages) => {
                for seen in pages.iter().filter(|seen| seen.page.format == Format::Json) {
                    serde_json::from_str::<&serde_json::value::RawValue>(&seen.page.body).unwrap();
                }
            }
        }
    }
}

#[test]
fn a_search_reads_a_line_as_the_evidence_view_shows_it() {
    let link = "\x1b]8;;file:///a.c\x07a.c\x1b]8;;\x07";
    let log = format!("{link}: \x1b[31merror\x1b(B\x1b[m: no main\n");
    assert_eq!(lines(&log, "search=^a.c: error: no").trim_end(), "1:a.c: error: no main");
}

#[test]
fn a_notice_claims_no_more_than_the_answer_covers() {
    let note = |written| ask(&issues(), written)[0].json("_weir").1.note;
    assert!(note("items=0-1").contains("The answer ends here"));
    assert!(!note("select=/issues/3/user").contains("/login"));

    let result = json!({"exit_code": 1, "stdout": numbered(900)}).to_string();
    assert!(ask(&result, "search=exit_code")[0].text().1.contains("No match in the string values"));
}
