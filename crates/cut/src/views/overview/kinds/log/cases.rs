//! Divides a report into *cases*: one for each failed test or compile error, from its heading to the next.
//!
//! The *core* of a case is what a reader needs of it: the heading, the line of source that failed, the
//! error with its values, and the place. A page takes cores whole, those with a new cause first.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::reports::{Report, Reports};
use crate::log::classify::is_library_frame;
use crate::log::syntax::starts_with_any;
use crate::log::test_name::heads_details;
use crate::log::{Fingerprint, LineKind, LineRef, clean};
use crate::views::findings::line_info::Worth;
use crate::views::overview::relevance::float;

/// The most lines that are read of a failed test, and of a compile error.
const TEST_LINES: usize = 600;
const DIAGNOSTIC_LINES: usize = 24;

/// A core keeps this many of its first lines, and of its last.
const CORE_ENDS: usize = 8;

/// How the lines that give an assertion and its values start, if they are not errors by their words.
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "> ", "left:", "right:", "expect(", "Expected", "Received", "expected:", "actual:", "got:", "want:",
    "- ", "+ ", "error:", "location:",
];

pub(super) struct Cases(Vec<Case>);

pub(super) struct Case {
    lines: RangeInclusive<usize>,
    core: Vec<LineRef>,
    /// A hash of the case's errors without their names and numbers, and one with them.
    cause: u64,
    errors: u64,
    score: f32,
    /// An earlier case has the same cause, and the hints do not point at this one.
    is_repeat: bool,
}

impl Cases {
    /// `wanted` holds the numbers of the lines that match the hints well.
    pub(super) fn of(reports: &Reports<'_>, wanted: &[usize], room: usize) -> Self {
        let is_heading = |it: &&Report| it.diagnostic.is_some() || heads_details(&it.message);
        let mut headings = reports.all.iter().filter(is_heading).peekable();
        let mut cases: Vec<Case> = Vec::new();
        while let Some(heading) = headings.next().filter(|_| cases.len() < room / 32) {
            // A compiler's or Go's message below a test's heading is part of that test's case.
            let is_test = heading.diagnostic.is_none();
            let next = headings.clone().find(|next| !is_test || next.diagnostic.is_none());
            let case = Case::read(reports, heading, next.map_or(usize::MAX, |it| it.place.number));
            while headings.next_if(|next| case.lines.contains(&next.place.number)).is_some() {}
            cases.extend((!is_test || case.core.len() > 1).then_some(case));
        }

        let (mut seen_causes, mut seen_errors) = (FxHashSet::default(), FxHashSet::default());
        let (mut firsts, mut repeats) = (0, 0);
        for case in &mut cases {
            let is_new_error = seen_errors.insert(case.errors);
            let is_wanted = wanted.iter().any(|number| case.lines.contains(number));
            case.is_repeat = !seen_causes.insert(case.cause) && !is_wanted;
            let (best, before) = match (case.is_repeat, is_new_error) {
                (false, _) => (84.0, &mut firsts),
                (true, true) => (44.0, &mut repeats),
                (true, false) => (26.0, &mut repeats),
            };
            case.score = best / (1.0 + 0.04 * float(*before));
            *before += 1;
        }
        Self(cases)
    }

    /// Each line of a core, with its score.
    pub(super) fn cores(&self) -> impl Iterator<Item = (LineRef, f32)> {
        self.0.iter().flat_map(|case| case.core.iter().map(|&place| (place, case.score)))
    }

    pub(super) fn at(&self, place: LineRef) -> Option<&Case> {
        let index = self.0.partition_point(|case| *case.lines.end() < place.number);
        self.0.get(index).filter(|case| case.lines.contains(&place.number))
    }

    /// What the line at `place` is worth, if its case settles that.
    pub(super) fn worth(&self, place: LineRef) -> Option<Worth> {
        let case = self.at(place)?;
        if case.core.contains(&place) {
            Some(Worth::Fixed(case.score))
        } else {
            case.is_repeat.then_some(Worth::Times(0.1))
        }
    }
}

impl Case {
    /// Reads from `heading` to the end of its details, which is before the line `next` at the latest.
    fn read(reports: &Reports<'_>, heading: &Report, next: usize) -> Self {
        let (log, first) = (reports.scan.log, heading.place);
        let is_test = heading.diagnostic.is_none();
        let (family, errors) = if is_test { (0, 0) } else { (heading.family, first.start as u64) };
        let (lines, core) = (first.number..=first.number, vec![first]);
        let mut case = Self { lines, core, cause: family, errors, score: 0.0, is_repeat: false };
        let end = next.min(first.number + if is_test { TEST_LINES } else { DIAGNOSTIC_LINES });
        let mut reader = log.reader();
        let (mut previous, mut is_announced, mut has_caret) = (first, false, false);
        while let Some(place) = previous.after(log.text).filter(|place| place.number < end) {
            let line = reader.read_start(log.span(place));
            let message = clean::message(line.text);
            if ends_case(line.kind, message, is_test) {
                break;
            }
            let is_error = line.kind == LineKind::Error && !message.starts_with(b"Traceback");
            // A numbered frame of a Rust backtrace has its place on the next line.
            let is_place = line.kind == LineKind::Frame
                && !is_library_frame(message)
                && !message[0].is_ascii_digit();
            let is_caret = !is_test && !has_caret && message.contains(&b'^');
            case.core.extend((is_caret && case.core.last() != Some(&previous)).then_some(previous));
            let is_value = is_test && (starts_with_any(message, VALUES) || is_announced);
            if is_error || is_place || is_caret || is_value && !message.is_empty() {
                case.core.push(place);
            }
            if is_error && is_test || is_announced && line.kind != LineKind::Plain {
                let fingerprint = Fingerprint::of(line.text, line.kind);
                case.cause = case.cause.rotate_left(5) ^ fingerprint.family;
                case.errors = case.errors.rotate_left(5) ^ fingerprint.exact;
            }
            is_announced = is_place
                && (message.starts_with(b"File ") || contains(message, ": in "))
                || is_error && message.ends_with(b":");
            (previous, has_caret) = (place, has_caret || is_caret);
        }
        case.lines = first.number..=previous.number;
        if case.core.len() > 2 * CORE_ENDS {
            case.core.drain(CORE_ENDS..case.core.len() - CORE_ENDS);
        }
        case
    }
}

fn ends_case(kind: LineKind, message: &[u8], is_test: bool) -> bool {
    match kind {
        LineKind::Blank | LineKind::Warning => !is_test,
        // A diff's added line looks like an echoed command, and a test's message may count errors.
        LineKind::Command => !message.starts_with(b"+ "),
        LineKind::Summary => !starts_with_any(message, &["E ", "> "]),
        _ => kind >= LineKind::Routine || starts_with_any(message, &["=====", "failures:", "Ran "]),
    }
}

fn contains(text: &[u8], words: &str) -> bool {
    memchr::memmem::find(text, words.as_bytes()).is_some()
}
