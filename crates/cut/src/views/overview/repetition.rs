//! Tells the lines that repeat a pattern from the lines unlike the others, by their templates.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::page::OverviewPage;
use super::relevance::float;
use super::source::{Line, Source};
use super::template::{Detail, MIN_COMMON, Vocabulary};

const MAX_TEMPLATES: usize = 1 << 15;

/// A run is at least [`MIN_COMMON`] lines in a row.
const MAX_RUNS: usize = 4096;

/// The lines of one template that are remembered.
const KEPT_LINES: usize = 4;

pub(super) struct Repetition<'a> {
    vocabulary: Vocabulary,
    /// How many lines have each template.
    counts: FxHashMap<u64, usize>,
    /// The first few lines of each template, in order.
    kept: Vec<Kept<'a>>,
    /// Runs of lines with one template, in order.
    runs: Vec<RangeInclusive<usize>>,
    lines: usize,
    /// Common lines are most of the text. Otherwise nothing stands out, and nothing is folded.
    is_repetitive: bool,
}

struct Kept<'a> {
    line: Line<'a>,
    template: u64,
    /// How many lines had that template before.
    nth: usize,
}

impl<'a> Repetition<'a> {
    pub(super) fn of(source: &Source<'a>, detail: Detail) -> Self {
        let vocabulary = Vocabulary::of(source, detail);
        let (lines, (counts, kept, runs)) = (source.body_lines(), Default::default());
        let mut found = Self { vocabulary, counts, kept, runs, lines, is_repetitive: false };
        let mut run = (0, 0..=0);
        for line in source.lines() {
            let key = found.vocabulary.learn_template(line.text);
            if key != run.0 {
                found.add_run(run.1);
                run = (key, line.number..=line.number);
            }
            run.1 = *run.1.start()..=line.number;
            if found.counts.len() < MAX_TEMPLATES || found.counts.contains_key(&key) {
                let count = found.counts.entry(key).or_default();
                if *count < KEPT_LINES {
                    found.kept.push(Kept { line, template: key, nth: *count });
                }
                *count += 1;
            }
        }
        found.add_run(run.1);
        let common = found.counts.values().filter(|&&count| found.is_common(count));
        found.is_repetitive = common.sum::<usize>() * 10 >= lines * 6;
        if !found.is_repetitive {
            found.kept = Vec::new();
        }
        found
    }

    /// The words of an average line that are neither frequent nor numbers, as in a changelog's entry.
    pub(super) fn own_words(&self) -> f32 {
        self.vocabulary.own_words
    }

    /// Whether even like lines have several words of their own.
    pub(super) fn is_wordy(&self) -> bool {
        self.own_words() >= 2.0
    }

    /// How many lines are like `line`, if that is many and the text is mostly such lines.
    pub(super) fn count_if_common(&self, line: Line<'_>) -> Option<usize> {
        if !self.is_repetitive || line.text.trim().is_empty() {
            return None;
        }
        let count = self.counts.get(&self.vocabulary.template(line.text));
        count.copied().filter(|&count| self.is_common(count))
    }

    /// Whether `line` is in a long run of lines like it.
    pub(super) fn is_in_run(&self, line: Line<'_>) -> bool {
        let run = self.runs.get(self.runs.partition_point(|run| *run.end() < line.number));
        run.is_some_and(|run| run.contains(&line.number))
    }

    /// The lines that stand out, in order, each with a score of at most 1.5.
    pub(super) fn unlike_lines(&self) -> Vec<(Line<'a>, f32)> {
        let scored = |&Kept { line, template, nth }: &Kept<'a>| {
            let count = self.counts[&template];
            let is_rare = !self.is_common(count) && !line.text.trim().is_empty();
            is_rare.then(|| (line, 1.5 / (float(count).powf(0.25) + 0.3 * float(nth))))
        };
        let lines: Vec<_> = self.kept.iter().filter_map(scored).collect();
        // A hundred odd lines are less remarkable than one.
        let crowding = (1.0 + float(lines.len()) / 40.0).sqrt();
        lines.into_iter().map(|(line, score)| (line, score / crowding)).collect()
    }

    /// The first line of each common template, in order.
    pub(super) fn examples(&self) -> impl Iterator<Item = Line<'a>> {
        let firsts = self.kept.iter().filter(|it| it.nth == 0);
        firsts.filter(|it| self.is_common(self.counts[&it.template])).map(|it| it.line)
    }

    /// The bytes of a page of `room` to keep for [`Self::label_gaps`].
    pub(super) fn label_bytes(&self, room: usize) -> usize {
        if self.is_repetitive { (self.runs.len() * 32).min(room / 16) } else { 0 }
    }

    /// Counts the lines in each gap that only hides more of the line next to it.
    pub(super) fn label_gaps(&self, page: &mut OverviewPage<'_>) {
        for gap in page.gaps().into_iter().filter(|gap| gap.end() - gap.start() >= 3) {
            let run = self.runs.get(self.runs.partition_point(|run| run.end() < gap.end()));
            let side = match run.filter(|run| run.start() <= gap.start()) {
                Some(run) if run.start() < gap.start() => "above",
                Some(run) if run.end() > gap.end() => "below",
                _ => continue,
            };
            let count = gap.end() - gap.start() + 1;
            page.label_gap(gap, &format!("{count} like the line {side}"));
        }
    }

    /// Whether a template with `count` lines is common.
    fn is_common(&self, count: usize) -> bool {
        count >= MIN_COMMON.max(self.lines / 500)
    }

    fn add_run(&mut self, run: RangeInclusive<usize>) {
        if run.end() - run.start() + 1 >= MIN_COMMON && self.runs.len() < MAX_RUNS {
            self.runs.push(run);
        }
    }
}
