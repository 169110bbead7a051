//! The lines of a log that explain its outcome.
//!
//! [`scan`] reads every line, and remembers a bounded number of findings. [`plan`] makes scored
//! anchors of the findings, the end and the start. [`select`] walks outwards from each anchor, and
//! takes the best line on offer until the page is full.

mod plan;
mod scan;
mod select;

use super::{Excerpt, View, ViewInput};
use crate::layout::Part;
use crate::page::PageBuilder;
use crate::text::Text;

pub(super) struct Evidence;

impl View for Evidence {
    fn detects(&self, text: Text<'_>) -> bool {
        crate::log::is_log(text)
    }

    fn excerpt(&self, ViewInput { text, room, width, .. }: ViewInput<'_>) -> Excerpt {
        let scan = scan::scan(text, room);
        let mut page = PageBuilder::new(scan.last.number, room, width);
        select::fill(&mut page, text, &scan);
        Excerpt {
            lines: page.shown(),
            content: page.finish().into_bytes(),
            prefix_end: None,
            subject: None,
        }
    }

    fn describe(&self, Excerpt { lines, .. }: &Excerpt, part: &Part) -> String {
        format!("the {lines} most telling lines of {} ({} bytes in all)", part.lines, part.total)
    }
}
