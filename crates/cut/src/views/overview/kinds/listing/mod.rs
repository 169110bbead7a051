//! A file listing: a tree of its names with counts, opened where the hints point.

mod format;
mod read;

use self::format::Format;
use self::read::Listing;
use super::{ContentKind, Malformed};
use crate::hints::Keywords;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::paths::{Index, Node, Style, counted};
use crate::views::overview::source::{Line, Source};

/// The lines shown at each end of a listing with sizes or times, which may be sorted by them.
const END_LINES: usize = 5;

pub(super) struct FileListing;

impl ContentKind for FileListing {
    fn name(&self) -> &'static str {
        "a file listing"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        Format::of(source).is_some()
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, keywords, room) = (page.source(), page.keywords(), page.room());
        let format = Format::of(source).ok_or(Malformed)?;
        let Listing { tree, remarks, remark_count, detailed, largest, .. } =
            Listing::read(source, format, keywords);
        if remark_count * 3 > source.body_lines() {
            return Err(Malformed);
        }
        let has_details = detailed * 3 > source.body_lines();
        // In the other formats, a line says less than a row that has the folder's path.
        let lines_say_more = format == Format::Paths || has_details;
        let index = Index::new(tree, keywords, caption);
        let index = match format {
            Format::Paths => index.omitting_shown(|_| true),
            Format::Blocks | Format::Tree => index.spelling_out_hints(),
        };

        let start = index.root().span.as_ref().map_or(1, |span| *span.start());
        let entries = counted(index.root().entries, "entry", "entries");
        page.summarize(start, &format!("{entries}, by folder (entries in it @its lines)"));
        let last_remark = source.last_line().filter(|_| remark_count > remarks.len());
        let ends = remarks.first().into_iter().chain(last_remark.as_ref()).chain(remarks.last());
        show_within(page, room / 8, ends.chain(&remarks).copied());
        if has_details {
            let last = std::iter::successors(source.last_line(), |line| source.before(*line));
            let ends = source.lines().zip(last).take(END_LINES).flat_map(<[_; 2]>::from);
            show_within(page, room / 10, ends);
            show_within(page, room / 8, largest.into_iter().map(|(_, line)| line));
        }
        if lines_say_more {
            show_within(page, room / 16, index.hinted_lines());
        }

        let styles = [Style::Folders, Style::Nested, Style::Dense].map(|style| (style, room));
        let plan = index.complete(page, &styles[usize::from(lines_say_more)..]);
        let plan = plan.unwrap_or_else(|| {
            if lines_say_more {
                show_within(page, room / 4, index.hinted_lines());
            }
            index.partial(page, page.left())
        });
        if lines_say_more {
            index.fill_around(page, plan, |page| {
                show_within(page, room, index.hinted_lines().chain(index.lines_by_folder()));
            });
        }
        index.write(page, plan, None);
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        if let Some(format) = Format::of(source) {
            let Listing { tree, .. } = Listing::read(source, format, Keywords::none());
            Index::new(tree, Keywords::none(), caption).outline(entry);
        }
    }

    fn queries(&self) -> &'static [&'static str] {
        &["about", "lines", "search"]
    }
}

fn caption(node: &Node<'_>) -> String {
    if node.entries == 0 { String::new() } else { format!("{} @{}", node.entries, node.lines()) }
}

/// Shows `lines` in their order, until one does not fit in what is left of `bytes`.
fn show_within<'a>(
    page: &mut OverviewPage<'a>,
    bytes: usize,
    mut lines: impl Iterator<Item = Line<'a>>,
) {
    page.within(bytes, |page| lines.all(|line| page.show(line)));
}
