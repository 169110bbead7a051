//! Which results are cut as JSON, as JSON Lines and as text.

use weir_cut::{Cutter, Format};
use weir_json::Document;
use weir_policy::{Cap, ViewName};

use crate::reader::Reader;

const SAMPLE: &str = r#"{"a": [0, -1.5e+3, 10E2, true, false, null, [], {}], "é\n": "long enough \u00e9\ud83e \\ \" for a word"}"#;

fn format(source: &str) -> Format {
    let reader = Reader::new(1024, 10);
    let layout = reader.survey(source, None);
    let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 1024, items: 10 });
    cutter.first(ViewName::Head).finish(&reader.notice_options()).format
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
