//! A `JUnit` report: its totals, every failed test with its message and place, and then their details.

mod failure;
mod report;

use rustc_hash::FxHashMap;

use self::failure::{Failure, scoped_name};
use self::report::{Entry, Totals, attribute};
use super::names::{Scoped, braced, shortened, summarize_names};
use super::{ContentKind, Malformed};
use crate::log::classify::is_library_frame;
use crate::sort;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::relevance::Ranker;
use crate::views::overview::source::{Line, Source};

/// The XML starts within this many lines, and its root within this many bytes more.
const OPENING_LINES: usize = 6;
const OPENING_BYTES: usize = 4096;

/// The most failures that are kept, however large the page is.
const MAX_FAILURES: usize = 8192;

/// The bytes for each message, from which the most that lets every test be named is taken.
const MESSAGE_BYTES: [usize; 5] = [600, 240, 120, 60, 30];

/// The most lines of one failure's details that are shown.
const DETAIL_LINES: usize = 60;

/// The most tests that are named for matching the hints, though they did not fail.
const MAX_MATCHES: usize = 20;

pub(super) struct Junit;

impl ContentKind for Junit {
    fn name(&self) -> &'static str {
        "a JUnit report"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        opening(source).is_some_and(|first| {
            let lines = source.lines_from(first).take(OPENING_LINES * 4);
            let start = |line: Line<'_>| shortened(line.text, OPENING_BYTES) + "\n";
            report::is_report(&lines.map(start).collect::<String>())
        })
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, body) = (page.source(), page.source().body());
        let xml = Xml::new(source, &body).ok_or(Malformed)?;
        let most = (page.room() / 8).min(MAX_FAILURES);
        let (mut failures, mut skipped) = (Vec::new(), Vec::new());
        let mut passed = Ranker::within(xml.text.as_bytes(), page.keywords());
        let totals = report::read(xml.text, |_, entry| match entry {
            Entry::Failed { test, problem, content, content_at } if failures.len() < most => {
                failures.push(Failure::new(&test, &problem, content, content_at));
            }
            Entry::Other { test, skip: Some(skip) } if skipped.len() < most => {
                let reason = shortened(&attribute(&skip, "message"), MESSAGE_BYTES[2]);
                skipped.push((reason, scoped_name(&test)));
            }
            Entry::Other { test, skip: None } => {
                passed.add(test.attributes_raw().as_bytes(), || scoped_name(&test));
            }
            _ => {}
        })?;
        if totals.tests == 0 {
            return Err(Malformed);
        }

        let top = xml.first.number;
        page.summarize(top, &describe(&totals));
        source.lines().take_while(|line| line.number < top).for_each(|line| _ = page.show(line));
        let unread = totals.failed + totals.errors - failures.len();
        let groups = list_failures(page, top, &failures, unread);
        page.within(page.room() / 10, |page| list_skipped(page, top, skipped));
        let matches = passed.finish().into_iter().filter(|(_, score)| *score >= 0.3);
        let matches: Vec<_> = matches.take(MAX_MATCHES).map(|(name, _)| name).collect();
        let names: Vec<_> = matches.iter().map(|(scope, name)| (&**scope, &**name)).collect();
        let title = "passed, and match the request";
        page.within(page.room() / 10, |page| summarize_names(page, top, title, &names));
        show_details(page, &xml, &groups);
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let body = source.body();
        let Some(xml) = Xml::new(source, &body) else { return };
        let mut lines = xml.lines();
        // The outline of a malformed report ends where the report goes wrong.
        _ = report::read(xml.text, |at, found| {
            let title = match found {
                Entry::Suite(suite) => format!("suite {}", attribute(&suite, "name")),
                Entry::Failed { test, .. } => {
                    let (scope, name) = scoped_name(&test);
                    format!("failed {scope}{name}")
                }
                Entry::Other { .. } => return,
            };
            entry(lines(at).number, &title);
        });
    }

    fn queries(&self) -> &'static [&'static str] {
        &["search", "lines", "outline"]
    }
}

/// The line on which the XML starts, after any stray lines.
fn opening<'a>(source: &Source<'a>) -> Option<Line<'a>> {
    let is_start = |text: &str| text.starts_with("<?xml") || text.starts_with("<testsuite");
    source.lines().take(OPENING_LINES).find(|line| is_start(line.text.trim_start()))
}

/// The part of a source's body from the line `first` on.
struct Xml<'a, 'b> {
    source: &'b Source<'a>,
    first: Line<'a>,
    text: &'b str,
}

impl<'a, 'b> Xml<'a, 'b> {
    fn new(source: &'b Source<'a>, body: &'b str) -> Option<Self> {
        let first = opening(source)?;
        let stray = first.number - source.lines().next()?.number;
        let text = body.splitn(stray + 1, '\n').last()?.trim_start_matches('\u{feff}');
        Some(Self { source, first, text })
    }

    /// A function from offsets in the text, which must not decrease, to their lines.
    fn lines(&self) -> impl FnMut(usize) -> Line<'a> {
        let (mut line, mut read) = (self.first, 0);
        move |at| {
            line = self.source.line_after_stretch(line, &self.text.as_bytes()[read.min(at)..at]);
            read = read.max(at);
            line
        }
    }
}

fn describe(&Totals { tests, failed, errors, skipped, is_cut_short }: &Totals) -> String {
    let passed = tests - failed - errors - skipped;
    let cut = if is_cut_short { ", before the report breaks off" } else { "" };
    format!(
        "{tests} tests: {failed} failed, {errors} errors, {skipped} skipped, {passed} passed{cut}"
    )
}

/// Names the failures, and returns them in groups that have the same message and place.
fn list_failures<'f>(
    page: &mut OverviewPage<'_>,
    top: usize,
    failures: &'f [Failure],
    unread: usize,
) -> Vec<Vec<&'f Failure>> {
    let (mut groups, mut indexes) = (Vec::<Vec<_>>::new(), FxHashMap::default());
    for failure in failures {
        let index = *indexes.entry((&failure.message, &failure.place)).or_insert(groups.len());
        groups.resize_with(groups.len().max(index + 1), Vec::new);
        groups[index].push(failure);
    }
    let row = |group: &[&Failure], bytes| {
        let Failure { message, place, .. } = group[0];
        let at = if place.is_empty() { "" } else { " at " };
        let names = braced(&names(group.iter().copied()));
        format!("failed {names}{at}{place}: {}", shortened(message, bytes))
    };
    // Each row also takes the marks of a summary, and may have escapes.
    let size = |bytes| groups.iter().map(|group| row(group, bytes).len() + 8).sum::<usize>();
    let share =
        |bytes| if bytes > MESSAGE_BYTES[2] { page.left() / 2 } else { page.left() * 15 / 16 };
    let fitting = MESSAGE_BYTES.into_iter().find(|&bytes| size(bytes) <= share(bytes));
    if fitting.is_none() || unread > 0 {
        let title = if unread > 0 { "the first that failed" } else { "failed" };
        let names = names(failures.iter());
        page.within(page.left() * 3 / 4, |page| summarize_names(page, top, title, &names));
    }
    for group in &groups {
        let summary = match fitting {
            Some(bytes) => row(group, bytes),
            None => row(&group[..1], MESSAGE_BYTES[2]),
        };
        if !page.summarize(top, &summary) && fitting.is_none() {
            break;
        }
    }
    groups
}

/// Names the skipped tests, each of which comes with its reason. The rarest reasons go first.
fn list_skipped(
    page: &mut OverviewPage<'_>,
    top: usize,
    mut skipped: Vec<(String, (String, String))>,
) {
    skipped.sort_by(|a, b| a.0.cmp(&b.0));
    let mut groups: Vec<_> = skipped.chunk_by(|a, b| a.0 == b.0).collect();
    sort::ascending(&mut groups, |group| group.len());
    for group in groups {
        let reason = &group[0].0;
        let title = if reason.is_empty() { "skipped" } else { &format!("skipped ({reason})") };
        let names: Vec<_> = group.iter().map(|(_, (scope, name))| (&**scope, &**name)).collect();
        summarize_names(page, top, title, &names);
    }
}

fn names<'f>(failures: impl Iterator<Item = &'f Failure>) -> Vec<Scoped<'f>> {
    failures.map(|failure| (&*failure.scope, &*failure.name)).collect()
}

/// Shows the content of the first failure of each group: first those that match the hints, and those
/// whose message starts in a new way.
fn show_details(page: &mut OverviewPage<'_>, xml: &Xml<'_, '_>, groups: &[Vec<&Failure>]) {
    let (mut line_at, mut seen) = (xml.lines(), FxHashMap::default());
    let mut details = Vec::new();
    for failure in groups.iter().map(|group| group[0]) {
        let (first, last) = (line_at(failure.content.start), line_at(failure.content.end).number);
        let opening: String =
            failure.message.chars().take(32).filter(|c| !c.is_numeric()).collect();
        let alike = seen.entry(opening).and_modify(|count| *count += 1).or_insert(0_usize);
        let keywords = page.keywords().set_in(failure.name.as_bytes());
        let matches = keywords.iter().filter(|&it| page.keywords().weight(it) > 1.5).count();
        details.push(((usize::MAX - matches, *alike), failure, first, last));
    }
    details.sort_by_key(|(rank, ..)| *rank);
    for (_, failure, first, last) in details {
        // The first line and the last have tags too, and often those of other tests.
        let inner = xml.source.lines_from(first).skip(1).take_while(|line| line.number < last);
        let own = inner.filter(|line| !is_library_frame(line.text.as_bytes()));
        let mut lines: Vec<_> = own.take(DETAIL_LINES * 16).collect();
        if lines.len() > DETAIL_LINES {
            lines.drain(DETAIL_LINES / 2..lines.len() - DETAIL_LINES / 2);
        }
        let title = format!("details of {}", shortened(&failure.name, MESSAGE_BYTES[2]));
        let bytes: usize = lines.iter().map(|line| line.raw.len().min(400) + 2).sum();
        // Whole details are better than parts of many, unless one is too long for any page.
        let fits = bytes + title.len() + 64 <= page.left() || page.left() > page.room() / 3;
        if let Some(start) = lines.first().filter(|_| fits)
            && page.summarize(start.number, &title)
        {
            for line in lines {
                page.show(line);
            }
        }
    }
}
