//! Properties of every evidence page, over seeded logs.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weir_policy::ViewName;

use crate::page::{body, content};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "error: ", "FAILED ", "warning: ", "ok ", "at a.rs:1:2 ", "words ", "7 ", "é", "🦀", "\"", "\\",
    "\\n", "\t", "\u{1}", "##[error]", "Post job cleanup ", "$ ", "│", ":", "#",
];

const CONTROLS: &[&str] =
    &["\n", "\n", "\r", "\x1b", "\x1b[", "\x1b[31m", "\x1b]", "^[[1", "2026-03-01T10:00:00Z "];

fn text(pieces: Vec<&'static str>, most: usize) -> impl Strategy<Value = String> {
    let run = (prop::sample::select(pieces), prop_oneof![60 => Just(1), 1 => 1..3000_usize]);
    prop::collection::vec(run, 0..most)
        .prop_map(|runs| runs.into_iter().map(|(piece, times)| piece.repeat(times)).collect())
}

/// Each line starts with its own number.
fn numbered_log() -> impl Strategy<Value = String> {
    prop::collection::vec(text(PIECES.to_vec(), 6), 200..400)
        .prop_map(|lines| crate::page::lines(lines.len(), |n| format!("<{}> {}", n + 1, lines[n])))
}

fn assert_gaps_are_true(page: &str, total: usize) {
    let mut next = 1;
    for row in page.lines() {
        let numbers = match row.strip_prefix("[… line") {
            Some(gap) => gap.trim_matches(['s', ' ', ']']),
            None => &row[1..row.find('>').unwrap()],
        };
        let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
        assert_eq!(first.parse(), Ok(next), "{page}");
        next = last.parse::<usize>().unwrap() + 1;
    }
    assert_eq!(next, total + 1, "{page}");
}

fn inside_json(log: &str, cap: usize, view: ViewName) -> String {
    out_of(&serde_json::json!({"out": log}).to_string(), cap, view)
}

fn out_of(source: &str, cap: usize, view: ViewName) -> String {
    let page: serde_json::Value = serde_json::from_str(&body(source, cap, view, false)).unwrap();
    page["out"].as_str().unwrap().to_owned()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_line_is_shown_or_in_a_gap(log in numbered_log(), cap in 1024..2200_usize) {
        let total = log.lines().count();
        assert_gaps_are_true(&content(&log, cap, ViewName::Evidence), total);
        assert_gaps_are_true(&inside_json(&log, cap, ViewName::Evidence), total);
        let spelled = serde_json::json!({"out": log}).to_string().replace(r"\n<", r"\u000a<");
        assert_gaps_are_true(&out_of(&spelled, cap, ViewName::Evidence), total);
    }

    #[test]
    fn any_text_gives_the_same_valid_page_within_the_cap(
        log in text([PIECES, CONTROLS].concat(), 900),
        cap in 1024..20_000_usize,
    ) {
        for view in [ViewName::Auto, ViewName::Evidence] {
            let page = content(&log, cap, view);
            prop_assert!(!page.contains(['\u{fffd}', '?']), "a character was split");
            prop_assert_eq!(page, content(&log, cap, view));
            inside_json(&log, cap, view);
        }
    }
}
