//! Matches from a search: every file with its count, then the matches that the hints point to, then
//! a fair share of each file's, then the lines around them.

mod format;
mod pattern;
mod read;

use self::format::{Format, Role};
use self::pattern::Pattern;
use self::read::{Event, FileMatches, read};
use super::{ContentKind, Malformed};
use crate::hints::Keywords;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::paths::names::is_generated;
use crate::views::overview::paths::{Entry, Index, Node, PathTree, Style, counted, plain};
use crate::views::overview::relevance::Ranker;
use crate::views::overview::shares::{lines_to, may_fit, share, show_piece, weights};
use crate::views::overview::source::{Line, Source};

/// The files that can get a share, of those written by hand and of those generated.
const MAX_FILES: usize = 4096;
const MAX_REMARKS: usize = 16;

/// The most lines of context on each side of a match that the hints point to.
const REACH: usize = 6;

/// A match that scores less has only words that most matches have.
const MIN_HIT_SCORE: f32 = 0.1;

/// The claim of a generated file on the page, where another has 1.
const GENERATED_WEIGHT: f32 = 0.25;

pub(super) struct SearchMatches;

impl ContentKind for SearchMatches {
    fn name(&self) -> &'static str {
        "a search's matches"
    }

    fn detects(&self, source: &Source<'_>) -> bool {
        Format::of(source).is_some()
    }

    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed> {
        let (source, keywords) = (page.source(), page.keywords());
        let format = Format::of(source).ok_or(Malformed)?;
        let Survey { tree, files, hits, pattern, remarks, remark_count } =
            Survey::of(source, format, keywords);
        if remark_count * 3 > source.body_lines() {
            return Err(Malformed);
        }
        let index = Index::new(tree, keywords, caption).omitting_shown(|it| it.amounts[0] == 1);
        let Node { entries, amounts: [matches, _], .. } = *index.root();
        let (top, room) = (source.lines().next().map_or(1, |line| line.number), page.room());
        let totals = [counted(matches, "match", "matches"), counted(entries, "file", "files")];
        let legend = "a file has (its matches @its line), unless its only match is shown";
        page.summarize(top, &format!("{}; {legend}", totals.join(" in ")));
        page.within(room / 10, |page| remarks.into_iter().all(|line| page.show(line)));

        let (left, most) = (page.left(), page.left() * 3 / 4);
        let styles = [(Style::Files, left / 5), (Style::Nested, most), (Style::Dense, most)];
        let plan = index.complete(page, &styles).unwrap_or_else(|| index.partial(page, left / 2));
        let mut weights = weights(files.iter().map(|(file, _)| &*file.path), keywords);
        weights.iter_mut().zip(&files).for_each(|(weight, (_, share))| *weight *= share);
        let matches_in = |at: usize| {
            let FileMatches { heading, first, last, .. } = files[at].0;
            let is_match =
                move |it: &Line<'_>| matches!(format.role(&plain(*it)), Role::Match { .. });
            lines_to(source, first, last).filter(is_match).map(move |line| (heading, line))
        };
        index.fill_around(page, plan, |page| {
            page.within(page.left() / 2, |page| {
                for &((heading, line), _) in hits.iter().filter(|hit| hit.1 >= MIN_HIT_SCORE) {
                    if may_fit(page, line, &pattern) {
                        show_piece(page, &with_context(source, format, heading, line), &pattern);
                    }
                }
            });
            let alone =
                |(heading, line): (Option<_>, _)| heading.into_iter().chain([line]).collect();
            share(page, &weights, |at| matches_in(at).map(alone), &pattern);
        });
        index.write(page, plan, Some(top));

        // The rest is context, and the lines between files.
        if page.left() > room / 16 {
            let in_context = |(heading, line)| with_context(source, format, heading, line);
            share(page, &weights, |at| matches_in(at).map(in_context), &pattern);
            source.lines().all(|line| show_piece(page, &[line], &pattern));
        }
        Ok(())
    }

    fn outline(&self, source: &Source<'_>, entry: &mut dyn FnMut(usize, &str)) {
        let Some(format) = Format::of(source) else { return };
        read(source, format, |event| {
            if let Event::File(file) = event {
                let matches = counted(file.count, "match", "matches");
                entry(file.start().number, &format!("{} ({matches})", file.path));
            }
        });
    }

    fn queries(&self) -> &'static [&'static str] {
        &["search", "lines", "about", "outline"]
    }
}

/// What one pass over a search's output finds.
struct Survey<'a> {
    tree: PathTree<'a>,
    /// The first files, each with its claim on the page.
    files: Vec<(FileMatches<'a>, f32)>,
    /// The lines that match the hints, each after its file's heading, the best first.
    hits: Vec<((Option<Line<'a>>, Line<'a>), f32)>,
    pattern: Pattern,
    /// The first lines that are no part of the search, and the count of all.
    remarks: Vec<Line<'a>>,
    remark_count: usize,
}

impl<'a> Survey<'a> {
    fn of(source: &Source<'a>, format: Format, keywords: &'a Keywords) -> Self {
        let (mut tree, mut ranker) =
            (PathTree::new(keywords, source.body_lines() / 4), Ranker::new(keywords));
        let (mut files, mut pattern, mut remarks) = (Vec::new(), Pattern::default(), Vec::new());
        let (mut kept, mut remark_count) = ([0; 2], 0);
        read(source, format, |event| match event {
            Event::Match { heading, line, text } => {
                pattern.learn(text);
                ranker.add(text.as_bytes(), || (heading, line));
            }
            Event::Context { heading, line, text } => {
                ranker.add(text.as_bytes(), || (heading, line));
            }
            Event::Remark(line) => {
                remark_count += 1;
                remarks.extend((remark_count <= MAX_REMARKS).then_some(line));
            }
            Event::File(file) => {
                let (last_line, amounts) = (file.last, [file.count, 0]);
                tree.add(&file.path, Entry { last_line, amounts, ..Entry::at(file.start()) });
                if kept[0] < MAX_FILES {
                    let generated = is_generated(&file.path);
                    kept[usize::from(generated)] += 1;
                    if !generated || kept[1] <= MAX_FILES {
                        files.push((file.clone(), if generated { GENERATED_WEIGHT } else { 1.0 }));
                    }
                }
            }
        });
        Self { tree, files, hits: ranker.finish(), pattern, remarks, remark_count }
    }
}

/// `line` with its file's heading, and with the context that the search printed around it.
fn with_context<'a>(
    source: &Source<'a>,
    format: Format,
    heading: Option<Line<'a>>,
    line: Line<'a>,
) -> Vec<Line<'a>> {
    let reach = if format.has_context { REACH } else { 0 };
    let is_context = |line: &Line<'_>| format.role(&plain(*line)) == Role::Other;
    let before = std::iter::successors(Some(line), |line| source.before(*line)).skip(1);
    let after = std::iter::successors(Some(line), |line| source.after(*line)).skip(1);
    let mut piece: Vec<_> = before.take(reach).take_while(is_context).chain(heading).collect();
    piece.reverse();
    piece.push(line);
    piece.extend(after.take(reach).take_while(is_context));
    piece
}

fn caption(node: &Node<'_>) -> String {
    let matches = node.amounts[0];
    if let Some(line) = node.line.filter(|_| node.entries == 0) {
        return format!("{matches} @{}", line.number);
    }
    format!("{matches} in {} @{}", counted(node.entries, "file", "files"), node.lines())
}
