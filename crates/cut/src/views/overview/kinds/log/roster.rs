//! Names every failed test and every compile error, when there are too many to show each one's line.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::log::test_name::{failed_test, split_scope};
use crate::log::{LineKind, LineReader, LineRef, clean, syntax};
use crate::views::evidence::plan::relevance;
use crate::views::evidence::scan::LogScan;
use crate::views::overview::page::OverviewPage;

/// The lines that name the failures are shown as they are while they take at most one part in this many.
const PAGE_SHARE: usize = 5;

/// Fewer failures than this need no roster.
const MIN_FAILURES: usize = 6;

/// The most bytes of a line that are read, and of one name in a roster.
const LINE_BYTES: usize = 400;
const NAME_BYTES: usize = 120;

#[derive(Default)]
pub(super) struct Roster {
    /// The lines that must be shown, because no summary names their failures.
    pub(super) to_show: Vec<LineRef>,
    /// The numbers of the lines that say no more than a summary does.
    pub(super) listed: FxHashSet<usize>,
    pub(super) is_written: bool,
}

/// A line that reports a failure.
struct Report {
    place: LineRef,
    message: String,
    family: u64,
}

/// Writes the summaries at the top of `page`.
pub(super) fn write(page: &mut OverviewPage<'_>, scan: &LogScan<'_>) -> Roster {
    let mut reader = scan.log.reader();
    let mut reports = Vec::new();
    for (&family, found) in scan.families.iter().filter(|(_, it)| it.kind.is_failure()) {
        // A step that passed may print failures too, and they are not the job's.
        for &(place, _) in found.members.iter().filter(|it| relevance(scan, it.0) > 0.5) {
            reports.push(Report { place, message: message(scan, &mut reader, place).0, family });
        }
    }
    reports.sort_by_key(|report| report.place);
    let mut roster = Roster::default();
    roster.add_tests(page, scan, &reports);
    roster.add_diagnostics(page, scan, &reports);
    roster
}

fn message(scan: &LogScan<'_>, reader: &mut LineReader<'_>, at: LineRef) -> (String, LineKind) {
    let line = reader.read_start(scan.log.text.line_at(at.start).map_or(0..0, |(span, _)| span));
    let message = String::from_utf8_lossy(clean::message(line.text));
    (message[..message.floor_char_boundary(LINE_BYTES)].to_owned(), line.kind)
}

impl Roster {
    fn add_tests(&mut self, page: &mut OverviewPage<'_>, scan: &LogScan<'_>, reports: &[Report]) {
        // A runner may name a test several times. The last time mostly gives the reason too.
        let (mut last, mut listings, mut has_more) = (FxHashMap::default(), Vec::new(), false);
        for report in reports {
            let Some(test) = failed_test(&report.message) else { continue };
            listings.extend((!test.is_heading).then_some(report.place.number));
            has_more |= scan.families[&report.family].is_truncated;
            last.insert(test.name, report);
        }
        // Jest names a test with its scope and also without.
        let scoped = last.keys().map(|name| split_scope(name)).filter(|it| !it.0.is_empty());
        let unscoped: FxHashSet<_> = scoped.map(|(_, name)| name).collect();
        let mut tests: Vec<_> = last.iter().filter(|it| !unscoped.contains(&**it.0)).collect();
        tests.sort_by_key(|(_, report)| report.place);
        if !is_dense(page, tests.iter().map(|(_, report)| report.message.len())) {
            return self.to_show.extend(tests.iter().map(|(_, report)| report.place));
        }
        let names: Vec<_> = tests.iter().map(|(name, _)| split_scope(name)).collect();
        let count = format!("{}{}", if has_more { "at least " } else { "" }, names.len());
        if self.summarize(page, scan, &format!("{count} failed tests"), &names) {
            self.listed.extend(listings);
        }
    }

    fn add_diagnostics(
        &mut self,
        page: &mut OverviewPage<'_>,
        scan: &LogScan<'_>,
        reports: &[Report],
    ) {
        let mut reader = scan.log.reader();
        let (mut order, mut families) = (FxHashMap::default(), BTreeMap::<_, Vec<_>>::new());
        for report in reports {
            // rustc gives the place on the next line.
            let text = if is_diagnostic(&report.message) {
                report.message.clone()
            } else if let Some(next) = report.place.after(scan.log.text)
                && let Some(place) = message(scan, &mut reader, next).0.strip_prefix("--> ")
            {
                format!("{place}: {}", report.message)
            } else {
                continue;
            };
            let first = *order.entry(report.family).or_insert(report.place);
            families.entry(first).or_default().push((report, text));
        }
        let all = || families.values().flatten();
        if !is_dense(page, all().map(|(_, text)| text.len() + 20)) {
            return;
        }
        for members in families.values() {
            let texts: Vec<_> = members.iter().map(|(_, text)| text.as_str()).collect();
            let (shared, rests) = factor(&texts);
            let names: Vec<_> = rests.iter().map(|rest| split_file(rest)).collect();
            let count = scan.families[&members[0].0.family].count;
            if self.summarize(page, scan, &format!("{count} × {shared}"), &names) {
                self.listed.extend(members[1..].iter().map(|(report, _)| report.place.number));
            }
        }
    }

    /// Writes `title` and as many of `names` as fit, and says whether that is all of them.
    fn summarize(
        &mut self,
        page: &mut OverviewPage<'_>,
        scan: &LogScan<'_>,
        title: &str,
        names: &[(&str, &str)],
    ) -> bool {
        let mut count = names.len().min(page.left() / 2);
        while count > 0 {
            let more = match names.len() - count {
                0 => String::new(),
                more => format!(", and {more} more"),
            };
            let summary = format!("{title}: {}{more}", braced(&names[..count]));
            if page.summarize(scan.log.first.number, &summary) {
                self.is_written = true;
                break;
            }
            count = count * 7 / 8;
        }
        count == names.len()
    }
}

fn is_dense(page: &OverviewPage<'_>, lengths: impl Iterator<Item = usize>) -> bool {
    let (count, bytes) = lengths.fold((0, 0), |(count, bytes), len| (count + 1, bytes + len));
    count >= MIN_FAILURES && bytes > page.room() / PAGE_SHARE
}

/// `file:line:column: message`, `file:line: error: message` or `file(line,column): error message`.
fn is_diagnostic(message: &str) -> bool {
    let (first, rest) = message.split_once(' ').unwrap_or_default();
    let is_error = rest.starts_with("error") || rest.starts_with("- error");
    match syntax::after_location(message.as_bytes()) {
        Some(after) => is_error || syntax::is_diagnostic(message.as_bytes(), after),
        None => is_error && first.ends_with("):"),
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

fn split_file(diagnostic: &str) -> (&str, &str) {
    let end = diagnostic.find([':', '(']).unwrap_or(0);
    diagnostic.split_at(end + usize::from(diagnostic[end..].starts_with(':')))
}

/// Joins scoped names, and says once a scope that neighbours share: `cart::{sums, rounds}, tax::adds`.
pub(in crate::views::overview::kinds) fn braced(names: &[(&str, &str)]) -> String {
    let short = |name: &str| match name.floor_char_boundary(NAME_BYTES) {
        end if end < name.len() => format!("{}…", &name[..end]),
        _ => name.to_owned(),
    };
    let groups = names.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let list = group.iter().map(|(_, name)| short(name)).collect::<Vec<_>>().join(", ");
        match group {
            [(scope, _), _, ..] if !scope.is_empty() => format!("{scope}{{{list}}}"),
            _ => format!("{}{list}", group[0].0),
        }
    });
    groups.collect::<Vec<_>>().join(", ")
}
