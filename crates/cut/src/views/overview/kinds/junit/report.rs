//! Reads the test cases of a `JUnit` report, one at a time.

use quick_xml::Reader;
use quick_xml::errors::Error;
use quick_xml::events::{BytesStart, Event};

use crate::views::overview::kinds::Malformed;

/// No report nests deeper than this, and the parser remembers each open element.
const MAX_DEPTH: usize = 64;

/// The most bytes of an attribute that are decoded.
const ATTRIBUTE_BYTES: usize = 600;

#[derive(Default)]
pub(super) struct Totals {
    pub(super) tests: usize,
    pub(super) failed: usize,
    pub(super) errors: usize,
    pub(super) skipped: usize,
    /// The report ends before its last element does.
    pub(super) is_cut_short: bool,
}

pub(super) enum Entry<'a> {
    Suite(BytesStart<'a>),
    /// A test that passed, or one with its `skipped` element.
    Other {
        test: BytesStart<'a>,
        skip: Option<BytesStart<'a>>,
    },
    /// A test, its first `failure` or `error` element, and that element's content as it stands.
    Failed {
        test: BytesStart<'a>,
        problem: BytesStart<'a>,
        content: &'a str,
        content_at: usize,
    },
}

/// Whether the root element of `xml` is a suite of tests.
pub(super) fn is_report(xml: &str) -> bool {
    let mut reader = Reader::from_str(xml);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root)) => return matches!(name(&root), "testsuites" | "testsuite"),
            Ok(Event::Eof | Event::Empty(_)) | Err(_) => return false,
            Ok(_) => {}
        }
    }
}

/// Gives `each` every entry with the offset at which it starts, in order.
pub(super) fn read<'a>(
    xml: &'a str,
    mut each: impl FnMut(usize, Entry<'a>),
) -> Result<Totals, Malformed> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let position = |reader: &Reader<_>| usize::try_from(reader.buffer_position()).unwrap_or(0);
    let (mut totals, mut depth) = (Totals::default(), 0);
    let (mut test, mut problem, mut skip) = (None, None, None);
    loop {
        let at = position(&reader);
        let event = match reader.read_event() {
            // A syntax error is markup that the text ends within.
            Err(Error::Syntax(_)) if position(&reader) >= xml.len() => Event::Eof,
            event => event.map_err(|_| Malformed)?,
        };
        let is_eof = matches!(event, Event::Eof);
        let closed = match event {
            Event::Start(element) => {
                depth += 1;
                match name(&element) {
                    _ if depth > MAX_DEPTH => return Err(Malformed),
                    "testsuite" => each(at, Entry::Suite(element)),
                    "testcase" => (test, skip) = (Some((at, element)), None),
                    "failure" | "error" if test.is_some() => {
                        problem = Some((element, position(&reader), depth));
                    }
                    "skipped" => skip = Some(element),
                    _ => {}
                }
                continue;
            }
            Event::End(ref element) => element.local_name().into_inner(),
            Event::Eof => "",
            _ => continue,
        };
        if let Some((problem, from, _)) = problem.take_if(|it| is_eof || it.2 == depth)
            && let Some((start, test)) = test.take()
        {
            totals.tests += 1;
            *(if name(&problem) == "error" { &mut totals.errors } else { &mut totals.failed }) += 1;
            let content = xml.get(from..at).unwrap_or_default();
            each(start, Entry::Failed { test, problem, content, content_at: from });
        } else if let Some((start, test)) = test.take_if(|_| closed == "testcase") {
            totals.tests += 1;
            totals.skipped += usize::from(skip.is_some());
            each(start, Entry::Other { test, skip: skip.take() });
        }
        if is_eof {
            return Ok(Totals { is_cut_short: depth > 0, ..totals });
        }
        depth = depth.saturating_sub(1);
    }
}

fn name<'a>(element: &'a BytesStart<'_>) -> &'a str {
    element.local_name().into_inner()
}

/// The start of an attribute's value, or nothing if `element` lacks it.
pub(super) fn attribute(element: &BytesStart<'_>, key: &str) -> String {
    let mut attributes = element.attributes();
    let found = attributes.with_checks(false).map_while(Result::ok).find(|it| it.key.0 == key);
    found.map_or_else(String::new, |it| unescaped(&it.value, ATTRIBUTE_BYTES))
}

/// The first `bytes` of `text`, with its entities decoded if they are all valid.
pub(super) fn unescaped(text: &str, bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(bytes)];
    let open_entity = start.rfind('&').filter(|&at| !start[at..].contains(';'));
    let start = &start[..open_entity.filter(|_| start.len() < text.len()).unwrap_or(start.len())];
    quick_xml::escape::unescape(start).unwrap_or(start.into()).into_owned()
}
