//! Picks the blocks that fit on a page, and writes them with the place of each run that is left out.

use std::collections::BTreeMap;

use super::block::Role;
use super::document::Document;
use super::entries::Entry;
use super::places::{Place, Places};
use crate::sort;
use crate::views::overview::page::OverviewPage;

/// The best matches show the targets whose labels match.
const MATCHES_WITH_TARGETS: usize = 4;
const TARGETS_PER_MATCH: usize = 2;

/// After this many blocks have not fitted, only scraps would.
const MAX_MISFITS: usize = 4;

/// Writes the best of `document` above the line `number`.
pub(super) fn write(
    page: &mut OverviewPage<'_>,
    document: &Document<'_>,
    mut places: Places<'_>,
    number: usize,
) {
    let gap_cost = page.summary_cost(&gap(places.widest()));
    let mut selection =
        Selection { page, document, texts: BTreeMap::new(), used: gap_cost, gap_cost };
    selection.fill();
    let texts = selection.texts;

    let mut next = (0, document.entries.first().map_or(0, |entry| entry.span.start));
    for (index, text) in texts {
        let Entry { role, span, number: block_number, .. } = &document.entries[index];
        if *block_number > next.0 && (*role != Role::Title || next.0 > 0) {
            page.summarize(number, &gap(places.of(next.1..span.start)));
        }
        text.lines().for_each(|row| _ = page.summarize(number, row));
        next = (block_number + 1, span.end);
    }
    if document.total > next.0 {
        page.summarize(number, &gap(places.of(next.1..places.end())));
    }
}

fn gap(place: Place) -> String {
    format!("… {place}")
}

struct Selection<'a> {
    page: &'a OverviewPage<'a>,
    document: &'a Document<'a>,
    /// The text of each picked entry, by its index.
    texts: BTreeMap<usize, String>,
    /// The bytes of the texts, and of the gaps between them.
    used: usize,
    gap_cost: usize,
}

impl Selection<'_> {
    fn fill(&mut self) {
        let (Document { entries, contents, matches, .. }, room) = (self.document, self.page.left());
        for index in self.indices(|role| role == Role::Title) {
            self.pick(index, room / 3);
        }
        for &(index, _) in matches.iter().take(MATCHES_WITH_TARGETS) {
            let mut targets = 0..TARGETS_PER_MATCH;
            let text = contents.with_targets(&entries[index], |label| {
                self.document.specific_share(label) > 0.0 && targets.next().is_some()
            });
            if self.pick(index, room / 2) {
                self.put(index, text, room / 2);
            }
        }
        self.pick_outline(self.used + room / 5);

        let scores = self.document.scores(room);
        let ranked = sort::indices_best_first(&scores);
        let misfits = ranked.iter().filter(|&&index| !self.pick(index, room));
        if misfits.take(MAX_MISFITS).count() == 0 {
            for index in ranked.into_iter().filter(|&it| entries[it].has_targets()) {
                self.put(index, contents.with_targets(&entries[index], |_| true), room);
            }
        }
    }

    /// Picks headings a level at a time, and landmarks with the third, until `limit` bytes are used.
    fn pick_outline(&mut self, limit: usize) {
        const ENOUGH_HEADINGS: usize = 4;
        let mut picked = 0;
        for level in [1, 2, 0, 3, 4, 5, 6] {
            let role = if level == 0 { Role::Landmark } else { Role::Heading(level) };
            let indices = self.indices(|other| other == role);
            let cost = |&it: &usize| self.cost(self.document.text(it)) + self.gap_cost;
            let left = limit.checked_sub(self.used);
            let fits = left
                .and_then(|it| indices.iter().map(cost).try_fold(it, usize::checked_sub))
                .is_some();
            // The first few of a long level would say little about the page as a whole.
            if fits || (picked < ENOUGH_HEADINGS && level > 0) {
                picked += indices.into_iter().take_while(|&index| self.pick(index, limit)).count();
            }
        }
    }

    fn indices(&self, has_role: impl Fn(Role) -> bool) -> Vec<usize> {
        let entries = &self.document.entries;
        (0..entries.len()).filter(|&index| has_role(entries[index].role)).collect()
    }

    /// Picks an entry and those that explain it, as far as they fit within `limit`.
    fn pick(&mut self, index: usize, limit: usize) -> bool {
        if self.texts.contains_key(&index) {
            return true;
        }
        let document = self.document;
        let (own, parent) = (document.text(index), document.entries[index].parent);
        let fits = self.put(index, own.to_owned(), limit);
        // A short text above a longer one is often its term or label, and costs less than a gap.
        let is_label = |text: &str| self.cost(text) <= self.gap_cost && text.len() < own.len();
        let above =
            index.checked_sub(1).filter(|&it| fits && document.entries[it].role == Role::Text);
        if let Some(above) = above.filter(|&it| is_label(document.text(it)))
            && !self.texts.contains_key(&above)
        {
            self.put(above, document.text(above).to_owned(), limit);
        }
        if let Some(parent) = parent.filter(|_| fits) {
            self.pick(parent, limit);
        }
        fits
    }

    /// Picks an entry with this text, or changes its text, unless that would use more than `limit`.
    fn put(&mut self, index: usize, text: String, limit: usize) -> bool {
        let Document { entries, total, .. } = self.document;
        let (added, removed) = if let Some(old) = self.texts.get(&index) {
            (0, self.cost(old))
        } else {
            let before = self.texts.range(..index).next_back();
            let after = self.texts.range(index..).next();
            let first = before.map_or(0, |(&it, _)| entries[it].number + 1);
            let end = after.map_or(*total, |(&it, _)| entries[it].number);
            let number = entries[index].number;
            let gaps = usize::from(first < number) + usize::from(number + 1 < end);
            (gaps * self.gap_cost, self.gap_cost)
        };
        let used = self.used + self.cost(&text) + added - removed;
        let fits = used <= limit.min(self.page.left());
        if fits {
            self.used = used;
            self.texts.insert(index, text);
        }
        fits
    }

    fn cost(&self, text: &str) -> usize {
        text.lines().map(|row| self.page.summary_cost(row)).sum()
    }
}

/// Fills `page` with `fill`, and then says that the last gap is what the summaries stand for.
pub(super) fn with_last_gap_labelled<'a>(
    page: &mut OverviewPage<'a>,
    fill: impl FnOnce(&mut OverviewPage<'a>),
) {
    const LABEL: &str = "the markup of the above";
    page.keeping(page.summary_cost(LABEL), fill);
    if let [gap] = &page.gaps()[..] {
        page.label_gap(gap.clone(), LABEL);
    }
}
