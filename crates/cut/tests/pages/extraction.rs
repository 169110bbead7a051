//! The parts that a model reads, and the page for its answer.

use proptest::prelude::*;
use serde_json::json;
use weir_cut::{
    ContinueVia, Coverage, Cutter, Hints, Layout, LayoutOptions, NoticeOptions, Parts, Query,
};
use weir_policy::Cap;

use crate::arbitrary::config;

const CAP: Cap = Cap { bytes: 1024, items: 10 };

fn survey(source: &str) -> Layout {
    Layout::survey(
        source.as_bytes(),
        &LayoutOptions { page_bytes: 1024, ..LayoutOptions::default() },
    )
}

fn parts(source: &str, question: &str, room: usize) -> Parts {
    let query = Query { ask: Some(question.to_owned()), ..Query::default() };
    Cutter::new(source.as_bytes(), &survey(source), CAP)
        .parts(&query, &Hints::default(), room)
        .unwrap()
}

fn page(source: &str, parts: &Parts, words: &str) -> String {
    let layout = survey(source);
    let draft = Cutter::new(source.as_bytes(), &layout, CAP)
        .answer_page(&parts.answer(words).unwrap(), "for free");
    let continue_via = &ContinueVia::Command(String::new());
    draft
        .finish(&NoticeOptions {
            token: Some("w1_t"),
            continue_via,
            remarks: &[],
            intact: true,
            detached: false,
        })
        .body
}

fn numbers(parts: &Parts) -> Vec<usize> {
    let number = |line: &str| line.strip_prefix('[')?.split_once(']')?.0.parse().ok();
    parts.text().lines().filter_map(number).collect()
}

fn reviews(count: usize) -> Vec<String> {
    (0..count).map(|n| format!("Review {n}: the parcel came late, and its box was wet.")).collect()
}

#[test]
fn a_question_about_the_whole_gets_an_even_sample_that_fills_the_room() {
    let parts = parts(&json!(reviews(4000)).to_string(), "What do they complain of?", 20_000);
    let numbers = numbers(&parts);
    assert_eq!((parts.coverage(), numbers[0], numbers.last()), (Coverage::Part, 0, Some(&3999)));
    assert!((19_000..=20_000).contains(&parts.text().len()), "{}", parts.text().len());
    assert!(numbers.windows(2).all(|pair| pair[1] - pair[0] < 100), "{numbers:?}");
}

#[test]
fn a_matching_line_comes_with_its_neighbours() {
    let mut lines = reviews(4000);
    lines[1234] = "Review 1234: the parcel came late, and its kettle was wet.".to_owned();
    let numbers = numbers(&parts(&lines.join("\n"), "Was a kettle damaged?", 3000));
    assert!([1234, 1235, 1236].iter().all(|number| numbers.contains(number)), "{numbers:?}");
}

#[test]
fn a_line_that_the_model_was_not_given_cannot_be_cited() {
    let source = reviews(4000).join("\n");
    let parts = parts(&source, "Why?", 3000);
    let unseen = (1..4000).find(|number| !numbers(&parts).contains(number)).unwrap();
    assert!(page(&source, &parts, &format!("Rain [{unseen}].")).contains("It is unsupported"));
}

#[test]
fn a_passage_of_a_long_line_is_cited_with_the_bytes_that_read_it() {
    let text = reviews(400).join(" \"é\" ");
    for source in [text.clone(), json!({"body": text}).to_string()] {
        let page = page(&source, &parts(&source, "Why?", 100_000), "Rain [9].");
        let (range, cited) =
            page.lines().find_map(|it| it.strip_prefix("9 (bytes ")?.split_once("): ")).unwrap();
        let [first, last] = <[&str; 2]>::from(range.split_once('-').unwrap())
            .map(|it| it.parse::<usize>().unwrap());
        assert_eq!(cited, &text[first..=last]);
    }
}

#[test]
fn a_model_sees_all_of_a_document_only_with_what_is_around_its_items() {
    let source = json!({"items": reviews(40), "total": 977}).to_string();
    let whole = parts(&source, "How many?", 10_000);
    assert!(whole.coverage() == Coverage::All && whole.text().contains(r#""total":977"#));
    let source = json!({"items": reviews(80), "note": "x".repeat(2000)}).to_string();
    assert_eq!(parts(&source, "How many?", 10_000).coverage(), Coverage::Part);
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn parts_keep_to_their_room_and_an_answer_to_its_cap(
        lines in prop::collection::vec(("[a é\"\\\\\\r\u{85}\\[]{0,40}", prop_oneof![9 => Just(1), 1 => 1..400_usize]), 0..120),
        shape in 0..4,
        room in 1000..9000_usize,
        words in "[a-zé\\n>]{0,900}",
        cited in prop::collection::vec(0..130_usize, 0..40),
    ) {
        let lines: Vec<_> = lines.into_iter().map(|(line, times)| line.repeat(times)).collect();
        let source = match shape {
            0 => lines.join("\n"),
            1 => format!("{:#}", json!(lines)),
            2 => json!({"a": 1, "body": lines.join("\n")}).to_string(),
            _ => lines.iter().enumerate().map(|(n, line)| (n.to_string(), json!(line))).collect::<serde_json::Value>().to_string(),
        };
        let parts = parts(&source, "a", room);
        prop_assert!(parts.text().len() <= room);
        let page = page(&source, &parts, &format!("So {words} {cited:?}"));
        prop_assert!(page.len() <= 1024, "{page}");
        for line in page.lines() {
            prop_assert!(line.starts_with("[weir: ") || line.starts_with("> ") || line.starts_with(char::is_numeric), "{line}");
        }
    }
}
