//! The lines of a log that explain its outcome.
//!
//! [`scan`] reads every line, and remembers a bounded number of findings. [`plan`] makes scored
//! anchors of the findings, the end and the start. [`select`] walks outwards from each anchor, and
//! takes the best line on offer until the page is full. The overview of a log uses all three, with
//! more anchors and a [`LogPage`] of its own.

pub(super) mod plan;
pub(super) mod scan;
pub(super) mod select;

use self::select::{LineInfo, LogPage};
use super::{Excerpt, View, ViewInput};
use crate::layout::Part;
use crate::log::{LineReader, Log};
use crate::page::PageBuilder;
use crate::text::Text;

pub(super) struct Evidence;

impl View for Evidence {
    fn detects(&self, text: Text<'_>) -> bool {
        crate::log::is_log(text)
    }

    fn excerpt(&self, ViewInput { text, room, width, .. }: ViewInput<'_>) -> Excerpt {
        let scan = scan::scan(Log::new(text), room);
        let mut page = EvidencePage {
            builder: PageBuilder::new(scan.last.number, room, width),
            reader: LineReader::new(text),
            is_job: scan.is_job,
        };
        select::fill(&mut page, &scan, plan::anchors(&scan, room));
        Excerpt {
            lines: page.builder.shown(),
            content: page.builder.finish().into_bytes(),
            prefix_end: None,
            subject: None,
        }
    }

    fn describe(&self, Excerpt { lines, .. }: &Excerpt, part: &Part) -> String {
        format!("the {lines} most telling lines of {} ({} bytes in all)", part.lines, part.total)
    }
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
