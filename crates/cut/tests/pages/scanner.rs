//! What counts as JSON, with `serde_json` as the judge.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::value::RawValue;
use weir_cut::{Cutter, Document, Format, Span};
use weir_policy::{Cap, ViewName};

use crate::arbitrary::config;
use crate::reader::Reader;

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

fn format(source: &str) -> Format {
    let reader = Reader::new(1024, 10);
    let layout = reader.survey(source, None);
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 1024, items: 10 });
    cutter.first(ViewName::Head).finish(&reader.notice_options()).format
}

fn is_container(source: &str) -> bool {
    serde_json::from_str::<&RawValue>(source).is_ok_and(|raw| raw.get().starts_with(['[', '{']))
}

proptest! {
    #![proptest_config(config(3000))]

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
        prop_assert_eq!(format(&source) == Format::Json, is_container(&source), "{}", source);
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
        prop_assert_eq!(format(&source) == Format::Json, is_container(&source), "{}", source);
    }
}

#[test]
fn a_document_that_breaks_off_is_text() {
    for (end, _) in SAMPLE.char_indices() {
        assert_eq!(format(&SAMPLE[..end]), Format::Text, "{}", &SAMPLE[..end]);
    }
}

#[test]
fn nesting_past_128_levels_is_text() {
    for (open, close) in [("[", "]"), ("{\"a\":", "}")] {
        let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(format(&nested(128)), Format::Json);
        assert_eq!(format(&nested(129)), Format::Text);
        assert_eq!(format(&nested(100_000)), Format::Text);
    }
}

#[test]
fn records_are_json_lines_only_when_each_has_one_line() {
    assert_eq!(format("{}\n[1]\n"), Format::JsonLines);
    for source in ["{} {}", "{}\n{\n}", "{\n}\n{}", "{}\n{", "{}\n1", "\"a string\""] {
        assert_eq!(format(source), Format::Text, "{source}");
    }
}

#[test]
fn json_that_takes_every_key_of_a_notice_parses_and_is_cut_as_text() {
    let members: Vec<_> = (0..32).map(|n| format!(r#""_weir{}":0"#, "_".repeat(n))).collect();
    let source = format!("{{{}}}", members.join(","));
    assert!(Document::parse(source.as_bytes()).is_some());
    assert_eq!(format(&source), Format::Text);
}
