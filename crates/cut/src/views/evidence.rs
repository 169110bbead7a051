//! The lines of a log that explain its outcome.

use super::findings::line_info::LineInfo;
use super::findings::plan::{self, Anchor};
use super::findings::scan;
use super::findings::select::{self, LogPage};
use super::overview::rare_lines;
use super::{Excerpt, View, ViewInput};
use crate::layout::Part;
use crate::log::{LineKind, LineReader, LineRef, Log};
use crate::page::PageBuilder;
use crate::text::Text;

/// The most findings with the very same text that are considered.
const REPEATS: usize = 4;

/// Finding the rare lines takes a second pass, which a longer log does not get.
const MAX_BYTES_FOR_RARE_LINES: usize = 4 << 20;

pub(super) struct Evidence;

impl View for Evidence {
    fn detects(&self, text: Text<'_>) -> bool {
        crate::log::is_log(text)
    }

    fn excerpt(&self, ViewInput { text, room, width, .. }: ViewInput<'_>) -> Excerpt {
        let mut scan = scan::scan(Log::new(text), room, REPEATS);
        let mut page = EvidencePage {
            builder: PageBuilder::new(scan.last.number, room, width),
            reader: LineReader::new(text),
            is_job: scan.is_job,
        };
        let mut anchors = plan::anchors(&scan, room);
        if !scan.has_failure() && text.raw().len() <= MAX_BYTES_FOR_RARE_LINES {
            anchors.extend(rare_anchors(text));
        }
        // A very large page has many families, and the selection needs their memory.
        scan.families.clear();
        select::fill(&mut page, &scan, anchors);
        Excerpt {
            lines: page.builder.shown(),
            content: page.builder.finish().into_bytes(),
            prefix_end: None,
            kind: None,
        }
    }

    fn describe(&self, Excerpt { lines, .. }: &Excerpt, part: &Part) -> String {
        format!("the {lines} most telling lines of {} ({} bytes in all)", part.lines, part.total)
    }
}

/// The lines unlike the others, which may report a failure in words that Weir does not know.
fn rare_anchors(text: Text<'_>) -> Vec<Anchor> {
    let rare = text.to_str().map(|text| rare_lines(&text)).unwrap_or_default();
    let (mut place, mut reader) = (LineRef::FIRST, LineReader::new(text));
    let anchor = |(number, score): (usize, f32)| {
        place = LineRef { number, start: text.skip_lines(place.start, number - place.number) };
        let line = reader.read_start(Log::new(text).span(place));
        // A plain line with one of these words has been judged already, and found to be no failure.
        let words = String::from_utf8_lossy(line.text).to_ascii_lowercase();
        let is_judged =
            line.kind != LineKind::Plain || words.contains("error") || words.contains("fail");
        (!is_judged).then(|| Anchor::passage(place, score * 50.0))
    };
    rare.into_iter().filter_map(anchor).collect()
}

/// Shows lines as a terminal would, without their timestamps.
struct EvidencePage<'a> {
    builder: PageBuilder,
    reader: LineReader<'a>,
    is_job: bool,
}

impl LogPage for EvidencePage<'_> {
    fn builder(&self) -> &PageBuilder {
        &self.builder
    }

    fn render(&mut self, line: &LineInfo, limit: usize) -> (String, bool) {
        self.reader.excerpt(&line.span, &line.window, limit)
    }

    fn put(&mut self, line: &LineInfo, text: String) -> bool {
        self.builder.put(line.place.number, text)
    }

    fn put_whole(&mut self, line: &LineInfo, mut text: String, family: Option<usize>) -> bool {
        // The time of a failure is evidence in a service's log, but not in a CI job's.
        if !self.is_job && line.kind.is_failure() {
            text.insert_str(0, &self.reader.stamp(&line.span));
        }
        if let Some(size) = family {
            text = format!("{text} [1 of {size} like it]");
        }
        self.put(line, text)
    }
}
