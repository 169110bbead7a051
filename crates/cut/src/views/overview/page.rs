//! The page that a kind of content fills. It holds four sorts of line:
//!
//! | Line | Meaning |
//! |---|---|
//! | `[… lines 5-9]`, `[… lines 5-9: label]` | A gap. The page writes these itself. |
//! | `[= text]` | A summary in Weir's words |
//! | One with `[…]` or `[… bytes 70-4095]` in it | A line of the source, with a part left out |
//! | Any other | A line of the source, exactly |

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::clip::{clip, spots};
use super::source::{Line, Source};
use crate::hints::Keywords;
use crate::page::PageBuilder;
use crate::sort;
use crate::text::Width;
use crate::views::Excerpt;

/// A line of wrapping is shown in at most this many bytes.
const WRAPPING_BYTES: usize = 240;

/// A line that cannot keep this many bytes is not worth clipping.
pub(super) const MIN_CLIPPED_BYTES: usize = 60;

pub(crate) struct OverviewPage<'a> {
    source: &'a Source<'a>,
    keywords: &'a Keywords,
    builder: PageBuilder,
    /// The offset of the line after each one that is shown, by its number.
    next_starts: FxHashMap<usize, usize>,
    /// Each line that is shown in part: its number, its offset in the text, and its spots.
    clipped: Vec<(usize, usize, Vec<usize>)>,
}

impl<'a> OverviewPage<'a> {
    /// A page that shows the source's wrapping, and so far none of its body.
    pub(super) fn new(
        source: &'a Source<'a>,
        keywords: &'a Keywords,
        room: usize,
        width: Width,
    ) -> Self {
        let builder = PageBuilder::new(source.total_lines(), room, width);
        let mut page = Self {
            source,
            keywords,
            builder,
            next_starts: FxHashMap::default(),
            clipped: Vec::new(),
        };
        page.within(room / 4, |page| {
            source.wrapping().for_each(|line| _ = page.show_within(line, WRAPPING_BYTES, None));
        });
        page
    }

    pub(super) fn source(&self) -> &'a Source<'a> {
        self.source
    }

    pub(super) fn keywords(&self) -> &'a Keywords {
        self.keywords
    }

    pub(super) fn room(&self) -> usize {
        self.builder.room()
    }

    pub(super) fn builder(&self) -> &PageBuilder {
        &self.builder
    }

    /// Shows `text` for `line` if it fits. A `text` that is not the line itself must have a mark.
    pub(super) fn show_as(&mut self, line: Line<'_>, text: String) -> bool {
        let fits = self.builder.put(line.number, text);
        self.next_starts.extend(fits.then_some((line.number + 1, line.start + line.raw.len() + 1)));
        fits
    }

    /// The bytes that are still free.
    pub(super) fn left(&self) -> usize {
        self.builder.left()
    }

    pub(super) fn is_shown(&self, number: usize) -> bool {
        self.next_starts.contains_key(&(number + 1))
    }

    /// Shows `line` if it fits, clipped if it would crowd out the others.
    pub(super) fn show(&mut self, line: Line<'_>) -> bool {
        let share = self.room() / self.source.body_lines().clamp(1, 12);
        self.show_within(line, share.max(400), None)
    }

    /// Shows `line` in about `limit` bytes, keeping the part at the offset `focus` in `line.raw`.
    /// A line that is shown already stays as it is.
    pub(super) fn show_within(
        &mut self,
        line: Line<'_>,
        mut limit: usize,
        focus: Option<usize>,
    ) -> bool {
        if self.is_shown(line.number) {
            return true;
        }
        if line.raw.len() <= limit {
            return line.raw.len() <= self.left() + MIN_CLIPPED_BYTES
                && self.show_as(line, line.raw.to_owned());
        }
        // Marks and escapes take room too, so a line that is clipped anyway gets further tries.
        let mut found = None;
        while limit >= MIN_CLIPPED_BYTES {
            if limit <= self.left() + MIN_CLIPPED_BYTES {
                let spots = found.get_or_insert_with(|| spots(line, self.keywords, focus));
                if self.show_as(line, clip(line, limit, spots)) {
                    self.clipped.push((line.number, line.start, std::mem::take(spots)));
                    return true;
                }
            }
            limit = limit.min(self.left()) * 7 / 8;
        }
        false
    }

    /// Shares the bytes that are still free among the lines of the body that are clipped.
    pub(super) fn widen_clipped_lines(&mut self) {
        let source = self.source;
        let lines = self.clipped.iter();
        let mut clipped: Vec<_> = lines
            .filter_map(|(number, start, spots)| Some((source.line_at(*number, *start)?, spots)))
            .collect();
        // What a short line leaves of its share goes to the longer ones.
        sort::ascending(&mut clipped, |(line, _)| line.raw.len());
        for (index, &(line, spots)) in clipped.iter().enumerate() {
            let shown = self.builder.get(line.number).map_or(0, str::len);
            let shares = std::iter::successors(Some(self.left() / (clipped.len() - index)), |it| {
                Some(it * 15 / 16)
            });
            for share in shares.take_while(|&share| share >= MIN_CLIPPED_BYTES).take(16) {
                if self.builder.put(line.number, clip(line, shown + share, spots)) {
                    break;
                }
            }
        }
    }

    /// Writes a summary above the line `number`, or above the gap that hides that line.
    pub(super) fn summarize(&mut self, number: usize, summary: &str) -> bool {
        self.builder
            .put_note(number, ["[= ", &summary.replace(char::is_control, " "), "]"].concat())
    }

    /// The most bytes that [`Self::summarize`] takes for `summary`.
    pub(super) fn summary_cost(&self, summary: &str) -> usize {
        self.builder.cost(summary) + "[= ]".len()
    }

    /// The ranges of lines that are hidden so far.
    pub(super) fn gaps(&self) -> Vec<RangeInclusive<usize>> {
        self.builder.gaps().collect()
    }

    /// Shows the lines of each gap that take no more room than its marker does.
    pub(super) fn close_small_gaps(&mut self) {
        let source = self.source;
        for gap in self.gaps() {
            let mut start = self.next_starts.get(gap.start()).copied().unwrap_or(0);
            if self.builder.close(gap.clone(), source.raw_lines_from(start)) {
                for (number, raw) in gap.zip(source.raw_lines_from(start)) {
                    start += raw.len() + 1;
                    self.next_starts.insert(number + 1, start);
                }
            }
        }
    }

    /// Says what one of the [gaps](Self::gaps) holds. Showing a line within the gap drops the label.
    pub(super) fn label_gap(&mut self, gap: RangeInclusive<usize>, label: &str) -> bool {
        self.builder.label(gap, label.replace(char::is_control, " "))
    }

    /// Lets `fill` take at most `bytes` more of the page.
    pub(super) fn within<T>(&mut self, bytes: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.keeping(self.left().saturating_sub(bytes), fill)
    }

    /// Lets `fill` take all that is left but `bytes`.
    pub(super) fn keeping<T>(&mut self, bytes: usize, fill: impl FnOnce(&mut Self) -> T) -> T {
        let kept = self.builder.set_aside(bytes);
        let filled = fill(self);
        self.builder.give_back(kept);
        filled
    }

    pub(super) fn finish(mut self) -> Excerpt {
        self.close_small_gaps();
        let lines = self.builder.shown();
        Excerpt { content: self.builder.finish().into_bytes(), lines, prefix_end: None, kind: None }
    }
}
