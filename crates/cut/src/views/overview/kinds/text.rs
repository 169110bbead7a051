//! Any text: its start and its end, the passages that match the hints, and the lines unlike the others.

use super::{ContentKind, Malformed};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::passages::{Anchor, Reach, grow};
use crate::views::overview::relevance::relevant_lines;
use crate::views::overview::repetition::Repetition;
use crate::views::overview::source::Source;

pub(super) struct PlainText;

impl ContentKind for PlainText {
    fn name(&self) -> &'static str {
        "the text"
    }

    fn detects(&self, _: &Source<'_>) -> bool {
        true
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let repetition = Repetition::of(source);
        let (first, last) = (source.lines().next(), source.last_line());
        let mut anchors = Vec::new();
        anchors.extend(first.map(|line| Anchor::new(line, 2.0).after(Reach::new(0.5, 8.0))));
        anchors.extend(last.map(|line| Anchor::new(line, 2.0).before(Reach::new(0.5, 5.0))));
        for (line, score) in relevant_lines(source, page.keywords()) {
            let score = if repetition.is_common(line) && score < 0.5 { 0.0 } else { score };
            anchors.push(
                Anchor::new(line, score).before(Reach::new(0.6, 1.0)).after(Reach::new(0.7, 3.0)),
            );
        }
        for (line, score) in repetition.unlike_lines() {
            anchors.push(
                Anchor::new(line, score).before(Reach::new(0.5, 1.0)).after(Reach::new(0.7, 3.0)),
            );
        }
        anchors.extend(repetition.examples().map(|line| Anchor::new(line, 0.5)));

        page.keeping(repetition.label_bytes(page.room()), |page| {
            grow(page, &anchors, |line| !repetition.is_common(line));
        });
        repetition.label_gaps(page);
        Ok(())
    }
}
