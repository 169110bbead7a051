//! A diff: every file with its counts, then the files and hunks that match the hints, then a fair
//! share of each file's hunks. Generated files come last.

mod hunks;
mod parse;

use std::fmt::Write;

use self::hunks::{Hit, essentials, everything, is_diffstat};
use self::parse::{File, Parser, Section, is_commit};
use super::{ContentKind, Malformed};
use crate::hints::Keywords;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::paths::names::{file_name, is_generated};
use crate::views::overview::paths::{Entry, Index, Node, PathTree, Style, counted, plain};
use crate::views::overview::relevance::Ranker;
use crate::views::overview::shares::{LineStyle, may_fit, share, show_piece, weights};
use crate::views::overview::source::{Line, Source};

/// The lines that are sampled, and how many of them may come before the first file.
const SAMPLE_LINES: usize = 300;
const MAX_PREAMBLE_LINES: usize = 40;

/// A commit's message and its table of files may take this many lines.
const MAX_MESSAGE_LINES: usize = 3000;

/// The sections that can get a share, of those written by hand and of those generated.
const MAX_SECTIONS: usize = 4096;

/// A line that scores less matches only words that are all over the diff.
const MIN_HIT_SCORE: f32 = 0.15;

pub(super) struct Diff;

impl ContentKind for Diff {
    fn name(&self) -> &'static str {
        "a diff"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        let is_git = |text: &str| is_commit(text) || is_diffstat(text);
        let has_message = source.lines().take(4).any(|line| is_git(&plain(line)));
        let preamble = if has_message { MAX_MESSAGE_LINES } else { MAX_PREAMBLE_LINES };
        let (mut parser, mut in_files, mut sampled) = (Parser::default(), 0, 0);
        let mut has_header = false;
        for (nth, line) in source.lines().enumerate() {
            parser.read(line, || source.after(line));
            let file = parser.section.as_ref().and_then(|section| section.file.as_ref());
            has_header |= file.is_some_and(|file| file.hunks.is_some() || file.status.is_some());
            in_files += usize::from(file.is_some());
            sampled += usize::from(in_files > 0);
            if sampled == SAMPLE_LINES || (in_files == 0 && nth == preamble) {
                break;
            }
        }
        has_header && (has_message || in_files * 10 >= sampled * 7)
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, keywords) = (page.source(), page.keywords());
        let Survey { tree, sections, hits, commits, in_files } = Survey::of(source, keywords);
        if commits == 0 && in_files * 2 < source.body_lines() {
            return Err(Malformed);
        }
        let index = Index::new(tree, keywords, caption);
        let top = source.lines().next().map_or(1, |line| line.number);
        let Node { entries, amounts: [added, removed], .. } = *index.root();
        let mut totals = format!("{}, +{added} -{removed}", counted(entries, "file", "files"));
        if commits > 1 {
            let _ = write!(totals, " in {commits} commits");
        }
        page.summarize(top, &format!("{totals}; @ gives the line where a file starts"));

        let left = page.left();
        let most = if commits > 1 { left / 2 } else { left * 3 / 4 };
        let styles = [(Style::Files, left / 4), (Style::Nested, most), (Style::Dense, most)];
        let plan = index.complete(page, &styles).unwrap_or_else(|| index.partial(page, left / 2));
        index.write(page, plan, Some(top));

        let style = &ClipAt((page.room() / 16).max(200));
        page.within(page.left() / 2, |page| {
            let named: Vec<_> =
                sections.iter().flatten().filter(|it| is_named(it, keywords)).collect();
            share(page, &vec![1.0; named.len()], |at| essentials(source, named[at]), style);
        });
        page.within(page.left() * 3 / 5, |page| {
            for (hit, _) in hits.into_iter().filter(|&(_, score)| score >= MIN_HIT_SCORE) {
                if may_fit(page, hit.line, style) {
                    show_piece(page, &hit.piece(source), style);
                }
            }
        });
        for sections in sections {
            let paths = sections.iter().map(|it| it.file.as_ref().map_or("", |file| &file.path));
            let mut weights = weights(paths, keywords);
            weights.iter_mut().zip(&sections).for_each(|(weight, it)| *weight *= interest(it));
            share(page, &weights, |at| essentials(source, &sections[at]), style);
            // What is left of a full page would only buy headers without their hunks.
            if page.left() < page.room() / 16 {
                break;
            }
            share(page, &weights, |at| everything(source, &sections[at]), style);
        }
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let mut parser = Parser::default();
        let mut list = |Section { first, file, .. }: Section<'_>| match file {
            Some(File { path, added, removed, status, .. }) => {
                entry(first.number, &format!("{path} {}", changes(status, [added, removed])));
            }
            None if is_commit(&plain(first)) => entry(first.number, &plain(first)),
            None => {}
        };
        source.lines().filter_map(|it| parser.read(it, || source.after(it))).for_each(&mut list);
        parser.section.into_iter().for_each(list);
    }

    fn queries(&self) -> &'static [&'static str] {
        &["lines", "about", "search", "outline"]
    }
}

/// What one pass over a diff finds.
struct Survey<'a> {
    tree: PathTree<'a>,
    /// The first sections that were written by hand, and the first that were generated.
    sections: [Vec<Section<'a>>; 2],
    hits: Vec<(Hit<'a>, f32)>,
    commits: usize,
    /// How many lines are about a file.
    in_files: usize,
}

impl<'a> Survey<'a> {
    fn of(source: &Source<'a>, keywords: &'a Keywords) -> Self {
        let (sections, hits, commits, in_files) = Default::default();
        let mut survey = Self {
            tree: PathTree::new(keywords, source.body_lines() / 8),
            sections,
            hits,
            commits,
            in_files,
        };
        let (mut parser, mut ranker) =
            (Parser::default(), Ranker::within(source.raw_body().as_bytes(), keywords));
        // Whether the file is generated, which is known from its first hunk on.
        let mut generated = None;
        for line in source.lines() {
            if let Some(ended) = parser.read(line, || source.after(line)) {
                survey.add(ended, generated.take());
            }
            let hit = match &parser.section {
                Some(Section { file: None, first, .. }) if !is_diffstat(line.text) => {
                    Hit { line, heading: *first, hunk: None }
                }
                Some(Section {
                    file: Some(File { path, heading, hunks: Some(hunks), .. }),
                    ..
                }) => {
                    if *generated.get_or_insert_with(|| is_generated(path)) {
                        continue;
                    }
                    Hit { line, heading: *heading, hunk: Some(hunks.1) }
                }
                _ => continue,
            };
            ranker.add(plain(line).as_bytes(), || hit);
        }
        parser.section.into_iter().for_each(|section| survey.add(section, generated));
        Self { hits: ranker.finish(), commits: parser.commits, ..survey }
    }

    fn add(&mut self, section: Section<'a>, generated: Option<bool>) {
        let Section { first: line, last: last_line, ref file } = section;
        if let Some(&File { ref path, added, removed, status: remark, .. }) = file.as_ref() {
            let amounts = [added, removed];
            self.tree.add(path, Entry { line, last_line, amounts, remark, is_folder: false });
            self.in_files += last_line + 1 - line.number;
        }
        let generated =
            generated.unwrap_or_else(|| file.as_ref().is_some_and(|it| is_generated(&it.path)));
        let kept = &mut self.sections[usize::from(generated)];
        kept.extend((kept.len() < MAX_SECTIONS).then_some(section));
    }
}

struct ClipAt(usize);

impl LineStyle for ClipAt {
    fn limit(&self, _: Line<'_>) -> usize {
        self.0
    }
}

/// Whether the hints spell out the name of the file of `section`.
fn is_named(section: &Section<'_>, keywords: &Keywords) -> bool {
    let name = section.file.as_ref().map(|file| file_name(&file.path));
    name.is_some_and(|name| keywords.longest_in(name.as_bytes()) == name.len().max(1))
}

/// A message explains the files below it, and the text of a deleted file says little.
fn interest(section: &Section<'_>) -> f32 {
    match &section.file {
        None => 1.5,
        Some(File { status: Some("deleted"), .. }) => 0.2,
        Some(_) => 1.0,
    }
}

fn caption(node: &Node<'_>) -> String {
    let Some(line) = node.line.filter(|_| node.entries == 0) else {
        let files = counted(node.entries, "file", "files");
        return format!("{files} {} @{}", changes(None, node.amounts), node.lines());
    };
    let mut caption = format!("{} @{}", changes(node.remark, node.amounts), line.number);
    node.repeats.iter().for_each(|number| _ = write!(caption, ",{number}"));
    caption
}

fn changes(status: Option<&str>, amounts: [usize; 2]) -> String {
    match (status, amounts) {
        (Some(status), [0, 0]) => status.to_owned(),
        (Some(status), [added, 0]) => format!("{status} +{added}"),
        (Some(status), [0, removed]) => format!("{status} -{removed}"),
        (Some(status), [added, removed]) => format!("{status} +{added} -{removed}"),
        (None, [added, removed]) => format!("+{added} -{removed}"),
    }
}
