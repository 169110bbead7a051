//! The lines of a log that report its failures, in order.

use crate::log::{LineRef, clean, syntax};
use crate::views::findings::plan::relevance;
use crate::views::findings::scan::LogScan;

/// The most bytes of a line that are kept.
const LINE_BYTES: usize = 400;

/// The most reports, however large the page is.
const MAX_REPORTS: usize = 16_384;

pub(super) struct Reports<'a> {
    pub(super) scan: &'a LogScan<'a>,
    pub(super) all: Vec<Report>,
}

pub(super) struct Report {
    pub(super) place: LineRef,
    pub(super) family: u64,
    /// The line without its colours, time and indent.
    pub(super) message: String,
    /// For a compiler's or a linter's error, its place in a file and then its message.
    pub(super) diagnostic: Option<String>,
}

impl<'a> Reports<'a> {
    pub(super) fn of(scan: &'a LogScan<'a>) -> Self {
        let mut reader = scan.log.reader();
        let mut message_at = |place| {
            let line = reader.read_start(scan.log.span(place));
            let message = String::from_utf8_lossy(clean::message(line.text));
            message[..message.floor_char_boundary(LINE_BYTES)].to_owned()
        };
        let failures = scan.families.iter().filter(|(_, family)| family.kind.is_failure());
        let mut places: Vec<_> = failures
            .flat_map(|(&key, family)| family.members.iter().map(move |&(place, _)| (place, key)))
            // A step that passed may print failures too, and they are not the job's.
            .filter(|&(place, _)| relevance(scan, place) > 0.5)
            .collect();
        places.sort_unstable();
        let all = places.into_iter().take(MAX_REPORTS).map(|(place, family)| {
            let message = message_at(place);
            let diagnostic = is_diagnostic(&message).then(|| message.clone()).or_else(|| {
                // rustc gives the place on the next line.
                let next = message_at(place.after(scan.log.text)?);
                Some(format!("{}: {message}", next.strip_prefix("--> ")?))
            });
            Report { place, family, message, diagnostic }
        });
        Self { scan, all: all.collect() }
    }
}

/// `file:line:column: message`, `file:line: error: message` or `file(line,column): error message`.
fn is_diagnostic(message: &str) -> bool {
    let (first, rest) = message.split_once(' ').unwrap_or_default();
    let is_error = rest.starts_with("error") || rest.starts_with("- error");
    match syntax::after_location(message.as_bytes()) {
        Some(after) => is_error || syntax::is_diagnostic(message.as_bytes(), after),
        None => is_error && first.ends_with("):"),
    }
}
