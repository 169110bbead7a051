//! What counts as JSON, with `serde_json` as the judge.

#![cfg(test)]

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::value::RawValue;
use weir_json::{Document, Span};

const SAMPLE: &str = r#"{"a": [0, -1.5e+3, 10E2, true, false, null, [], {}], "é\n": "long enough \u00e9\ud83e \\ \" for a word"}"#;

const PIECES: &[&str] = &[
    "", "[", "]", "{", "}", ",", ":", "\"", "\\", "\\u", "\\u12", "0", "1", "-", "+", ".", "e",
    "E", "true", "nul", "\"k\"", " ", "\t", "\r", "\n", "\u{c}", "\0", "\u{1f}", "\u{7f}", "é",
    "\u{a0}",
];

const STRING_PIECES: &[&str] = &[
    "a",
    "n",
    "é",
    "seven b",
    r"\\",
    r"\\\\\\",
    r#"\""#,
    r"\n",
    r"\t",
    r"\r",
    r"\b",
    r"\f",
    r"\/",
    r"\u00e9",
    r"\ud83e\udd80",
];

fn is_container(source: &str) -> bool {
    serde_json::from_str::<&RawValue>(source).is_ok_and(|raw| raw.get().starts_with(['[', '{']))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(0x7765_6972),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_document_is_json_only_if_it_parses(
        edits in vec((any::<Index>(), 0..3_usize, select(PIECES)), 1..3),
    ) {
        let mut source: Vec<char> = SAMPLE.chars().collect();
        for (place, removed, piece) in edits {
            let at = place.index(source.len() + 1);
            source.splice(at..source.len().min(at + removed), piece.chars());
        }
        let source: String = source.into_iter().collect();
        prop_assert_eq!(Document::parse(source.as_bytes()).is_some(), is_container(&source), "{}", source);
    }

    #[test]
    fn a_string_means_the_same_wherever_its_escapes_fall(
        pieces in vec(select(STRING_PIECES), 0..60),
        damage in select(&["", "", "", "\\", "\\x", "\\u12", "\"", "\u{1f}"][..]),
        place in any::<Index>(),
    ) {
        let (before, after) = pieces.split_at(place.index(pieces.len() + 1));
        let source = format!("[\"{}{damage}{}\"]", before.concat(), after.concat());
        let document = Document::parse(source.as_bytes());
        prop_assert_eq!(document.is_some(), is_container(&source), "{}", source);
        if let (Some(document), Ok([text])) = (document, serde_json::from_str::<[String; 1]>(&source)) {
            let read = document.root().elements().next().and_then(Span::as_str);
            prop_assert_eq!(read.as_deref(), Some(&*text));
        }
    }

    #[test]
    fn a_jumble_of_tokens_is_json_only_if_it_parses(pieces in vec(select(PIECES), 0..5)) {
        let source = format!("[{}]", pieces.concat());
        prop_assert_eq!(Document::parse(source.as_bytes()).is_some(), is_container(&source), "{}", source);
    }
}
