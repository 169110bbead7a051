//! Tells output from documents.
//!
//! Taking a document for a log hides lines that an agent meant to edit, so any real sign of one wins
//! over a few lines that look like a log.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};

use super::signals::{self, Signal};
use crate::log::{Fingerprint, LineKind, LineReader};
use crate::text::{Text, is_wrapper_tag};

/// The lines that are read at each of the start, the middle and the end.
const SAMPLE: usize = 120;

/// The lines within which a document shows what it is.
const OPENING: usize = 12;

/// The lines within which a tool reports its outcome.
const CLOSING: usize = 12;

/// The most lines that a tool prints after its closing failure.
const LINES_OF_ADVICE: usize = 4;

/// The most lines that a build prints as it cleans up after several lines of failure.
const LINES_OF_CLEANUP: usize = 40;

/// Fewer lines of log than this may be a quotation.
const MANY: usize = 8;

/// No one writes a line longer than this by hand.
const HANDWRITTEN: usize = 2048;

/// Whether `text` is a log or a command's output, as opposed to source code, a diff, prose or a table.
pub(crate) fn is_log(text: Text<'_>) -> bool {
    let sample = Sample::of(text);
    let count = |signal| sample.signals.iter().filter(|&&other| other == signal).count();
    let (lines, failures) = (sample.signals.len(), count(Signal::Failure));
    let (logged, written) = (count(Signal::Log) + failures, sample.written.len());
    let opening = &sample.signals[..lines.min(OPENING)];
    let opens_with = opening.iter().find(|&&signal| signal > Signal::Written);
    let ends_failed = sample.signals[lines.saturating_sub(CLOSING)..].contains(&Signal::Failure);

    // A build may print its manifest, or speak in sentences, before it fails.
    let is_document = opens_with == Some(&Signal::Document);
    if is_document && !sample.opens_with_data || sample.is_table() || sample.dated * 5 > lines * 4 {
        return false;
    }
    if is_document || sample.closes_with_failure() {
        return sample.closes_with_failure();
    }
    if ends_failed && sample.stages.contains(&LineKind::Title) {
        return true;
    }
    if logged * 2 > lines || sample.stages.len() > 1 {
        return true;
    }
    let against = written + 4 * count(Signal::Document);
    if logged >= MANY && logged > against {
        return true;
    }
    let preamble = opening.iter().take_while(|&&signal| signal <= Signal::Written);
    let preamble = preamble.filter(|&&signal| signal == Signal::Written).count().min(written);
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
    signals: Vec<Signal>,
    /// The families of the lines that someone wrote. Filler is one family, however long it is.
    written: BTreeSet<u64>,
    /// The parts of a CI job that were seen. A job may print more of its script than of its output.
    stages: BTreeSet<LineKind>,
    /// How many commas, tabs, semicolons and bars each line has.
    separators: Vec<[usize; 4]>,
    /// The first line opens with a brace or a bracket.
    opens_with_data: bool,
    /// The first line opens a JSON object or array, and not a section, a link or a template.
    opens_with_json: bool,
    /// How many lines are dated entries of a listing.
    dated: usize,
    /// The signals of the lines since the last failure, without the frames of its stack trace.
    after_failure: Option<Vec<Signal>>,
}

impl Sample {
    fn of(text: Text<'_>) -> Self {
        let size = text.raw().len();
        let (mut sample, mut reader) = (Self::default(), LineReader::new(text));
        let middle = text.line_start(size / 2);
        let last = text.line_before(size).unwrap_or(0);
        let end = (0..SAMPLE - 2).try_fold(last, |at, _| text.line_before(at)).unwrap_or(0);
        let (mut at, mut previous) = (0, (LineKind::Blank, false));
        for start in [0, middle.min(end), end] {
            at = start.max(at);
            for _ in 0..SAMPLE {
                let Some((span, next)) = text.line_at(at) else { break };
                at = next;
                let line = reader.read_start(span);
                if line.kind == LineKind::Blank
                    || str::from_utf8(line.text).is_ok_and(is_wrapper_tag)
                {
                    continue;
                }
                let signal = signals::signal(&line, sample.signals.is_empty());
                if matches!(signal, Signal::Written | Signal::Document) {
                    sample.written.insert(Fingerprint::of(line.text, LineKind::Plain).family);
                }
                if line.kind >= LineKind::Title
                    && !line.text[0].is_ascii_whitespace()
                    && signal >= Signal::Log
                {
                    sample.stages.insert(line.kind);
                }
                // Documents indent the errors that they quote, so such an error needs a stack trace.
                let current = (line.kind, signals::is_indented_error(&line));
                let is_traced = matches!(
                    (previous, current),
                    ((LineKind::Frame, _), (_, true)) | ((_, true), (LineKind::Frame, _))
                );
                if signal == Signal::Failure || is_traced {
                    sample.after_failure = Some(Vec::new());
                } else if let Some(after) = &mut sample.after_failure {
                    after.extend((line.kind != LineKind::Frame).then_some(signal));
                }
                previous = current;
                sample.opens_with_data |=
                    sample.signals.is_empty() && b"{[".contains(&line.text[0]);
                sample.opens_with_json |= sample.signals.is_empty()
                    && matches!(
                        line.text,
                        [b'{' | b'['] | [b'{' | b'[', b'"', ..] | [b'[', b'{', ..]
                    );
                sample.dated += usize::from(signals::is_dated_entry(&line));
                sample.signals.push(signal);
                sample.separators.push(if line.decorated { [0; 4] } else { separators(line.text) });
            }
        }
        sample
    }

    /// Whether the text ends with a failure, and then only a tool's advice or its cleaning up.
    fn closes_with_failure(&self) -> bool {
        self.after_failure.as_ref().is_some_and(|after| {
            let count = |signal| after.iter().filter(|&&other| other == signal).count();
            let failures = self.signals.iter().filter(|&&it| it == Signal::Failure).count();
            let (most_lines, most_written) = match failures {
                // JSON cannot quote a failure on a line of its own, so a tool printed it.
                _ if self.opens_with_json => (SAMPLE, (after.len() / 2).max(1)),
                0 | 1 => (LINES_OF_ADVICE, 1),
                _ => (LINES_OF_CLEANUP, usize::from(after.len() <= LINES_OF_ADVICE)),
            };
            after.len() <= most_lines
                && count(Signal::Document) == 0
                && count(Signal::Written) <= most_written
        })
    }

    /// Logs may have columns too, but their first line is a record and not a header.
    fn is_table(&self) -> bool {
        let (Some(header), Some(&first)) = (self.separators.first(), self.signals.first()) else {
            return false;
        };
        let rows = self.separators.len();
        let agreeing =
            |of: usize| self.separators.iter().filter(|row| row[of] == header[of]).count();
        first < Signal::Log
            && self.signals.last() != Some(&Signal::Failure)
            && (0..header.len()).any(|of| header[of] > 0 && agreeing(of) * 10 > rows * 9)
            && (self.signals.iter().filter(|&&signal| signal == Signal::Failure).count() != 1)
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

/// Looks through all of an inconclusive text for one line that reports a failure.
fn has_failure(text: Text<'_>) -> bool {
    // A search for these is several times faster than reading every line.
    #[rustfmt::skip]
    const NEEDLES: &[&str] = &[
        "rror", "ERR", "FAIL", "fatal", "FATAL", "panic", "Exception", "*** ", "not ok", "Segment",
        "Killed", "undefined", "not found", " failed", " failing",
    ];
    static SEARCHER: LazyLock<AhoCorasick> = LazyLock::new(|| {
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostFirst).build(NEEDLES).expect("the needles are few")
    });
    let (mut reader, mut from) = (LineReader::new(text), 0);
    while let Some(at) = SEARCHER.find(&text.raw()[from..]).map(|found| from + found.start())
        && let Some((span, next)) = text.line_at(text.line_start(at))
    {
        let is_long = span.len() > HANDWRITTEN;
        let line = reader.read(span);
        if signals::reports_failure(&line) || is_long && signals::holds_error(&line) {
            return true;
        }
        from = next.max(at + 1);
    }
    false
}
