//! The JSON scanner against `serde_json`, and the pages that are cut from what it finds.
//!
//! The first line is four settings and then a pointer, a range or a field. The rest is a result.

#![no_main]

// The checks of the cutter's property tests, here on inputs that coverage chooses.
#[path = "../../crates/cut/tests/pages/model.rs"]
mod model;
#[path = "../../crates/cut/tests/pages/reader.rs"]
mod reader;
#[path = "../../crates/cut/tests/pages/reassembly.rs"]
mod reassembly;

use serde::de::{Deserializer, Visitor};
use weir_cut::{Cutter, Format, Layout, Query};
use weir_fuzz::{json, knob, settings, stretched};
use weir_json::{Document, Span};
use weir_policy::{Cap, ViewName};

use crate::model::Json;
use crate::reader::Reader;
use crate::reassembly::{check_document, check_entries, check_text};

const MAX_DEPTH: usize = 128;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (settings, source) = settings(input);
    let source = stretched(source);
    let document = Document::parse(&source);
    let expected = json(&source).and_then(container);
    assert_eq!(document.is_some(), expected.is_some(), "the parsers disagree");
    if let (Some(document), Some(expected)) = (&document, &expected) {
        check_span(document.root(), expected);
        assert_eq!(document.root().compact(), expected.spell("").as_bytes());
        assert_eq!(document.root().compact_len(), expected.spell("").len());
    }
    if let Ok(source) = str::from_utf8(&source) {
        check_pages(settings, source, expected.as_ref());
    }
});

/// Valid JSON as a tree, if it is of the kind that Weir takes.
fn container(json: &str) -> Option<Json> {
    fn depth(value: &Json) -> usize {
        let inner = value.entries().iter().map(|(_, inner)| depth(inner)).max().unwrap_or(0);
        inner + usize::from(!matches!(value, Json::Atom(_)))
    }
    Some(Json::parse(json)).filter(|value| (1..=MAX_DEPTH).contains(&depth(value)))
}

fn check_span(span: Span<'_>, expected: &Json) {
    assert_eq!(span.is_array(), matches!(expected, Json::Array(_)));
    assert_eq!(span.is_object(), matches!(expected, Json::Object(_)));
    if let Json::Atom(atom) = expected {
        assert_eq!(span.raw(), atom);
        let text = atom.starts_with('"').then(|| decoded(atom));
        assert_eq!(span.as_str().as_deref(), text.as_deref());
        assert!(text.is_none_or(|text| span.is(&text)));
    }

    let members: Vec<_> = span.members().collect();
    for member in &members {
        assert_eq!(member.name, decoded(member.key));
    }
    if let Some(first) = members.first() {
        let last = members.iter().rfind(|member| member.name == first.name);
        let last = last.map(|member| member.value).filter(|value| value.raw() != "null");
        let pointer = format!("/{}", first.name.replace('~', "~0").replace('/', "~1"));
        for found in [span.get(&first.name), span.pointer(&pointer)] {
            assert_eq!(found.map(Span::range), last.map(Span::range));
        }
    }

    let keyed = members.iter().map(|member| (member.key, member.value));
    let children: Vec<_> = span.elements().map(|element| ("", element)).chain(keyed).collect();
    assert_eq!(children.len(), expected.entries().len());
    for ((key, child), (expected_key, expected)) in children.into_iter().zip(expected.entries()) {
        assert_eq!(key, expected_key);
        check_span(child, expected);
    }
}

/// `serde_json` lets a lone surrogate through only when asked for bytes, and then as WTF-8.
fn decoded(quoted: &str) -> String {
    struct Wtf8;
    impl Visitor<'_> for Wtf8 {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    let bytes = serde_json::Deserializer::from_str(quoted).deserialize_bytes(Wtf8);
    let mut bytes = bytes.expect("the string is valid");
    while let Some(at) = bytes.windows(2).position(|pair| matches!(pair, [0xed, 0xa0..=0xbf])) {
        bytes[at..at + 3].copy_from_slice("\u{fffd}".as_bytes());
    }
    String::from_utf8(bytes).expect("only surrogates set WTF-8 apart")
}

fn check_pages(settings: &[u8], source: &str, root: Option<&Json>) {
    let (bytes, items) = (1024 + 3 * knob(settings, 0), 1 + knob(settings, 1));
    let reader = Reader {
        token: Some("w".repeat(weir_cut::NoticeOptions::MAX_TOKEN)),
        detached: knob(settings, 2) & 4 != 0,
        ..Reader::new(bytes, items)
    };
    let argument = settings.get(4..).and_then(|argument| str::from_utf8(argument).ok());
    let layout = reader.survey(source, argument);
    let unmarked = source.strip_prefix('\u{feff}').unwrap_or(source);

    let head = || reader.read(source, &layout, |cutter| cutter.first(ViewName::Head));
    if source.matches("_weir").count() >= 32 {
        // The source may have every key that a notice could use, and is then cut as text.
        head();
    } else if root.is_some() {
        // The reassembly takes no byte order mark. The other views and the queries below keep it.
        check_document(&reader, unmarked, argument);
    } else if let Some(records) = json_lines(unmarked) {
        let pages = head();
        assert!(pages.iter().all(|seen| seen.page.format == Format::JsonLines));
        check_entries(&reader, &pages, &records, ("", &records), 0);
    } else {
        check_text(&head(), source, 0, source.len());
    }

    let view =
        [ViewName::Auto, ViewName::Evidence, ViewName::Tail, ViewName::Head][knob(settings, 2) % 4];
    let cutter =
        Cutter::new(source.as_bytes(), &layout, Cap { bytes: bytes as u64, items: items as u64 });
    let argument = argument.map(str::to_owned);
    let query = match knob(settings, 3) % 8 {
        0 => Query { select: argument, ..Query::default() },
        1 => Query { fields: argument, ..Query::default() },
        2 => Query { count_by: argument, ..Query::default() },
        3 => Query { items: argument, ..Query::default() },
        4 => Query { lines: argument, ..Query::default() },
        _ => Query::default(),
    };
    let answer = (!query.is_empty()).then(|| cutter.answer(&query).ok()).flatten();
    check_syntax(&reader, source, &layout, &answer.unwrap_or_else(|| cutter.first(view)));
}

/// Two or more containers, each alone on its line.
fn json_lines(source: &str) -> Option<Json> {
    let lines = source.split('\n').filter(|line| !line.trim_matches([' ', '\t', '\r']).is_empty());
    let record =
        |line: &str| container(json(line.as_bytes()).filter(|_| !line.starts_with('\u{feff}'))?);
    let records: Vec<_> = lines.map(record).collect::<Option<_>>()?;
    (records.len() > 1).then(|| Json::array(records))
}

/// Each page from `first` on is within its budget, and has the syntax that it claims.
fn check_syntax(reader: &Reader, source: &str, layout: &Layout, first: &weir_cut::Draft) {
    for seen in reader.read(source, layout, |_| first.clone()) {
        match seen.page.format {
            Format::Text => drop(seen.text()),
            Format::Json => drop(Json::parse(&seen.page.body)),
            Format::JsonLines => {
                let lines = seen.page.body.lines().filter(|line| !line.is_empty());
                lines.for_each(|line| drop(Json::parse(line)));
            }
        }
    }
}
