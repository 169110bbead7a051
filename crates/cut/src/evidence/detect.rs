//! Tells output from documents.
//!
//! A wrong yes hides lines that an agent meant to edit, so any real likeness to a document wins
//! over a few lines that look like a log.

use std::collections::BTreeSet;

use memchr::memmem::Finder;

use super::kind::Kind;
use super::likeness::Likeness;
use super::line::Reader;
use super::marks::{self, Mark};
use crate::text::Text;

/// The lines that are read at each of the start, the middle and the end.
const SAMPLE: usize = 120;

/// The lines within which a document gives itself away.
const OPENING: usize = 12;

/// The lines within which a tool has its last word.
const CLOSING: usize = 12;

/// Fewer lines of log than this may be a quotation.
const MANY: usize = 8;

/// No one writes a line longer than this by hand.
const HANDWRITTEN: usize = 2048;

/// Whether `text` is a log or a command's output, as opposed to source code, a diff, prose or a table.
pub(crate) fn is_output(text: Text<'_>) -> bool {
    let sample = Sample::of(text);
    let count = |mark| sample.marks.iter().filter(|&&other| other == mark).count();
    let (lines, failures) = (sample.marks.len(), count(Mark::Failure));
    let (logged, written) = (count(Mark::Log) + failures, sample.written.len());
    let opening = &sample.marks[..lines.min(OPENING)];
    let opens_with = opening.iter().find(|&&mark| mark > Mark::Written);
    let ends_failed = sample.marks[lines.saturating_sub(CLOSING)..].contains(&Mark::Failure);

    if opens_with == Some(&Mark::Document) || sample.is_table() {
        return false;
    }
    if logged * 2 > lines || sample.stages.len() > 1 || sample.marks.last() == Some(&Mark::Failure)
    {
        return true;
    }
    let against = written + 4 * count(Mark::Document);
    if logged >= MANY && logged > against {
        return true;
    }
    let preamble = opening.iter().take_while(|&&mark| mark <= Mark::Written);
    let preamble = preamble.filter(|&&mark| mark == Mark::Written).count().min(written);
    if ends_failed && (opens_with.is_some() && preamble < 3 || logged >= MANY) {
        return true;
    }
    // A log quotes code and speaks in sentences now and then. A document does so throughout.
    let is_written = preamble * 2 >= OPENING || against > 2 && against * 3 > lines;
    !is_written && (failures > 0 || logged * 10 > lines && logged > against || has_failure(text))
}

#[derive(Default)]
struct Sample {
    /// One for each line that is not blank.
    marks: Vec<Mark>,
    /// The families of the lines that someone wrote. Filler is one family, however long it is.
    written: BTreeSet<u64>,
    /// The parts of a CI job that were seen. A job may print more of its script than of its output.
    stages: BTreeSet<Kind>,
    /// How many commas, tabs, semicolons and bars each line has.
    separators: Vec<[usize; 4]>,
}

impl Sample {
    fn of(text: Text<'_>) -> Self {
        let size = text.raw().len();
        let (mut sample, mut reader) = (Self::default(), Reader::new(text));
        let middle = text.line_start(size / 2);
        let last = text.line_before(size).unwrap_or(0);
        let end = (0..SAMPLE - 2).try_fold(last, |at, _| text.line_before(at)).unwrap_or(0);
        let mut at = 0;
        for start in [0, middle.min(end), end] {
            at = start.max(at);
            for _ in 0..SAMPLE {
                let Some((span, next)) = text.line_at(at) else { break };
                at = next;
                let line = reader.glance(span);
                if line.kind == Kind::Blank {
                    continue;
                }
                let mark = marks::mark(&line, sample.marks.is_empty());
                if matches!(mark, Mark::Written | Mark::Document) {
                    sample.written.insert(Likeness::of(line.text, Kind::Plain).family);
                }
                if line.kind >= Kind::Title
                    && !line.text[0].is_ascii_whitespace()
                    && mark >= Mark::Log
                {
                    sample.stages.insert(line.kind);
                }
                sample.marks.push(mark);
                sample.separators.push(if line.dressed { [0; 4] } else { separators(line.text) });
            }
        }
        sample
    }

    /// Logs may have columns too, but their first line is a record and not a header.
    fn is_table(&self) -> bool {
        let (Some(header), Some(&first)) = (self.separators.first(), self.marks.first()) else {
            return false;
        };
        let rows = self.separators.len();
        let agreeing =
            |of: usize| self.separators.iter().filter(|row| row[of] == header[of]).count();
        first < Mark::Log
            && self.marks.last() != Some(&Mark::Failure)
            && (0..header.len()).any(|of| header[of] > 0 && agreeing(of) * 10 > rows * 9)
            && (self.marks.iter().filter(|&&mark| mark == Mark::Failure).count() != 1)
    }
}

fn separators(line: &[u8]) -> [usize; 4] {
    let (mut counts, mut quoted) = ([0; 4], false);
    for pair in line.windows(2) {
        match pair {
            [b'"', _] => quoted = !quoted,
            _ if quoted => {}
            [b',' | b';', b' '] => {}
            [b',', _] => counts[0] += 1,
            [b'\t', _] => counts[1] += 1,
            [b';', _] => counts[2] += 1,
            [b'|', _] => counts[3] += 1,
            _ => {}
        }
    }
    counts
}

/// Looks through all of a text that is like nothing else for one line that reports a failure.
fn has_failure(text: Text<'_>) -> bool {
    // A search for each of these is several times faster than reading every line.
    const HINTS: &[&str] = &[
        "rror",
        "ERR",
        "FAIL",
        "fatal",
        "FATAL",
        "panic",
        "Exception",
        "*** ",
        "not ok",
        "Segment",
        "Killed",
        "undefined",
        "not found",
        " failed",
        " failing",
    ];
    let mut reader = Reader::new(text);
    HINTS.iter().any(|hint| {
        let (finder, mut from) = (Finder::new(hint), 0);
        while let Some(at) = finder.find(&text.raw()[from..]).map(|at| from + at)
            && let Some((span, next)) = text.line_at(text.line_start(at))
        {
            let is_long = span.len() > HANDWRITTEN;
            let line = reader.read(span);
            if marks::reports_failure(&line) || is_long && marks::holds_error(&line) {
                return true;
            }
            from = next.max(at + 1);
        }
        false
    })
}
