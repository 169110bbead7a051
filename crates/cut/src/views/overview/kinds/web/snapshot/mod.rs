//! An accessibility snapshot from a browser tool, or a fragment of one.

mod node;
mod parser;

use self::node::Node;
use super::document::Document;
use super::places::Places;
use super::selection;
use crate::views::overview::kinds::{ContentKind, Malformed};
use crate::views::overview::page::OverviewPage;
use crate::views::overview::source::{Line, Source};

const SAMPLE_LINES: usize = 60;

/// The lines that a tool's report of its code and console may take before the snapshot.
const MAX_HEADER_LINES: usize = 20_000;

pub(in crate::views::overview::kinds) struct Snapshot;

impl ContentKind for Snapshot {
    fn name(&self) -> &'static str {
        "an accessibility snapshot"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let has_header = source.lines().take(4).any(|line| line.text.starts_with("##"))
            && memchr::memmem::find(source.raw_body().as_bytes(), b"napshot").is_some();
        let from_header = source.lines().take(if has_header { MAX_HEADER_LINES } else { 0 });
        let mut after_title = from_header.skip_while(|line| !is_snapshot_title(line.text));
        are_nodes(source.lines()) || (after_title.next().is_some() && are_nodes(after_title))
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let source = page.source();
        let mut places = Places::in_source(source).ok_or(Malformed)?;
        let document = Document::collect(page.keywords(), |sink| parser::parse(source, sink));
        if document.entries.is_empty() {
            return Err(Malformed);
        }
        let first = places.line_of(0);
        selection::with_last_gap_labelled(page, |page| {
            selection::write(page, &document, places, first);
        });
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        if let Some(places) = Places::in_source(source) {
            places.outline(entry, |sink| parser::parse(source, sink));
        }
    }

    fn queries(&self) -> &'static [&'static str] {
        &["about", "search", "lines", "outline"]
    }
}

fn is_snapshot_title(line: &str) -> bool {
    matches!(line.trim_end(), "### Snapshot" | "- Page Snapshot:" | "## Latest page snapshot")
}

fn are_nodes<'a>(lines: impl Iterator<Item = Line<'a>>) -> bool {
    let (mut sampled, mut nodes, mut distinctive) = (0, 0, 0);
    for line in lines.take(SAMPLE_LINES) {
        sampled += 1;
        let text = parser::plain(&line.text[..line.text.floor_char_boundary(1024)]);
        if let Some(node) = Node::parse(&text) {
            nodes += 1;
            distinctive += usize::from(node.is_distinctive());
        }
    }
    nodes * 2 > sampled && distinctive >= 3
}
