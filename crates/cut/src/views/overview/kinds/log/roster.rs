//! Names every failed test and every compile error, when there are too many to show each one's line.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reports::{Report, Reports};
use crate::log::LineRef;
use crate::log::test_name::{failed_test, split_scope};
use crate::sort;
use crate::views::overview::kinds::names::{Scoped, summarize_names};
use crate::views::overview::page::OverviewPage;

/// Fewer failures than this need no roster.
const MIN_FAILURES: usize = 6;

/// The score of a line that must be shown to name its failure: above any details.
pub(super) const NAME_SCORE: f32 = 88.0;

/// About the bytes of the gap after a line that stands alone.
const GAP_BYTES: usize = 20;

#[derive(Default)]
pub(super) struct Roster {
    /// The lines that must be shown, because no summary names their failures.
    pub(super) to_show: BTreeSet<LineRef>,
    /// The numbers of the lines that only name a failure which is named elsewhere on the page.
    listed: FxHashSet<usize>,
    /// The failed tests that a summary names.
    tests: FxHashSet<Vec<u8>>,
}

impl Roster {
    /// Writes the summaries at the top of `page`.
    pub(super) fn write(page: &mut OverviewPage<'_>, reports: &Reports<'_>) -> Self {
        let mut roster = Self::default();
        if !roster.add_tests(page, reports) {
            roster.add_diagnostics(page, reports);
        }
        roster
    }

    /// Whether the line `number`, which says `message`, adds little to the names on the page.
    pub(super) fn has_listed(&self, number: usize, message: &[u8]) -> bool {
        self.listed.contains(&number) || self.tests.contains(message)
    }

    /// Returns whether it wrote a summary.
    fn add_tests(&mut self, page: &mut OverviewPage<'_>, reports: &Reports<'_>) -> bool {
        // A runner may name a test several times. The last time mostly gives the reason too.
        let (mut last, mut has_more) = (FxHashMap::default(), false);
        for report in &reports.all {
            let Some(test) = failed_test(&report.message) else { continue };
            self.listed.extend((!test.is_heading).then_some(report.place.number));
            has_more |= reports.scan.families[&report.family].is_truncated;
            last.insert(test.name, report);
        }
        // Jest names a test with its scope and also without.
        let scoped = last.keys().map(|name| split_scope(name)).filter(|it| !it.0.is_empty());
        let unscoped: FxHashSet<_> = scoped.map(|(_, name)| name).collect();
        let mut tests: Vec<_> = last.iter().filter(|it| !unscoped.contains(&**it.0)).collect();
        sort::ascending(&mut tests, |(_, report)| report.place.number);

        let stands_alone = |report: &Report| !self.listed.contains(&(report.place.number + 1));
        let bytes =
            |report| usize::from(stands_alone(report)) * 4 * GAP_BYTES + report.message.len();
        let total: usize = tests.iter().map(|(_, report)| bytes(report)).sum();
        if tests.len() < MIN_FAILURES || total <= page.room() / 4 {
            self.to_show.extend(tests.iter().map(|(_, report)| report.place));
            self.listed.clear();
            return false;
        }
        let names: Vec<_> = tests.iter().map(|(name, _)| split_scope(name)).collect();
        let title =
            format!("{}{} failed tests", if has_more { "at least " } else { "" }, names.len());
        summarize_names(page, reports.scan.log.first.number, &title, &names);
        self.tests = last.into_keys().map(String::into_bytes).collect();
        true
    }

    fn add_diagnostics(&mut self, page: &mut OverviewPage<'_>, reports: &Reports<'_>) {
        let mut by_family = FxHashMap::<_, Vec<_>>::default();
        for report in &reports.all {
            let Some(text) = report.diagnostic.as_deref() else { continue };
            by_family.entry(report.family).or_default().push((report, text));
        }
        let mut families: Vec<_> = by_family.into_values().collect();
        // What a small family leaves of its share goes to the larger ones.
        families.sort_by_key(|members| (members.len(), members[0].0.place));
        let all = || families.iter().flatten();
        if all().map(|(_, text)| text.len() + GAP_BYTES).sum::<usize>() <= page.room() / 2 {
            return self.to_show.extend(all().map(|(report, _)| report.place));
        }
        families.retain(|members| members.len() > 1);
        for (index, members) in families.iter().enumerate() {
            let texts: Vec<_> = members.iter().map(|&(_, text)| text).collect();
            let (shared, rests) = factor(&texts);
            let title = format!("{} × {shared}", reports.scan.families[&members[0].0.family].count);
            let mut names: Vec<_> = rests.iter().map(|rest| split_file(rest)).collect();
            let share = page.left() / (families.len() - index).min(4);
            // Every place says more than a few places with their names.
            if title.len() + names.iter().map(|(_, name)| name.len() + 3).sum::<usize>() > share {
                for (_, name) in &mut names {
                    *name = name.split(' ').next().unwrap_or(name);
                }
            }
            let top = reports.scan.log.first.number;
            page.within(share, |page| summarize_names(page, top, &title, &names));
        }
    }
}

/// The words that all of `texts` have after their places, and what is left of each text.
fn factor(texts: &[&str]) -> (String, Vec<String>) {
    let words = |index: usize| texts[index].split_whitespace();
    let mut shared: Vec<_> = words(0).skip(1).collect();
    (1..texts.len()).for_each(|index| shared.retain(|word| words(index).any(|it| it == *word)));
    let mut template: Vec<_> =
        words(0).skip(1).map(|word| if shared.contains(&word) { word } else { "…" }).collect();
    template.dedup_by(|a, b| *a == "…" && a == b);
    let rest = |index| {
        let own = words(index).filter(|word| !shared.contains(word));
        own.map(|word| word.trim_end_matches(':')).collect::<Vec<_>>().join(" ")
    };
    (template.join(" "), (0..texts.len()).map(rest).collect())
}

fn split_file(diagnostic: &str) -> Scoped<'_> {
    let end = diagnostic.find([':', '(']).unwrap_or(0);
    diagnostic.split_at(end + usize::from(diagnostic[end..].starts_with(':')))
}
