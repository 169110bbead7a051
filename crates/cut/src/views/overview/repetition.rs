//! Tells the lines that repeat a pattern from the lines unlike the others, in any language.
//!
//! A sample of the text gives its frequent words. A line's *template* is its frequent words in order,
//! with a blank for each run of other words. A word with digits, such as `job17`, may be frequent by its
//! *stem*, which is the word without them. The stems of hashes and IDs differ, so those stay blanks.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::page::OverviewPage;
use super::relevance::float;
use super::source::{Line, Source};

/// The lines that the frequent words are learned from.
const SAMPLE_LINES: usize = 2000;

/// Only this many bytes of a line make its template.
const TEMPLATE_BYTES: usize = 256;

/// Of those, this many are at the end of a longer line, where a log tends to give the outcome.
const END_BYTES: usize = 48;

const MAX_TEMPLATES: usize = 1 << 15;

/// A template is common from this many lines on, and this many in a row are a run.
const MIN_COMMON: usize = 12;
const MAX_RUNS: usize = 4096;

/// The lines of one template that are remembered.
const KEPT_LINES: usize = 4;

pub(super) struct Repetition<'a> {
    splitter: &'static Splitter,
    frequent_words: FxHashSet<u64>,
    templates: FxHashMap<u64, Template<'a>>,
    /// Runs of lines with one template, in order.
    runs: Vec<RangeInclusive<usize>>,
    lines: usize,
    /// Common lines are most of the text. Otherwise nothing stands out, and nothing is folded.
    is_repetitive: bool,
    own_words: f32,
}

#[derive(Default)]
struct Template<'a> {
    count: usize,
    first: Vec<Line<'a>>,
}

impl<'a> Repetition<'a> {
    pub(super) fn of(source: &Source<'a>) -> Self {
        Self::split_by(source, &FIELDS)
    }

    /// The repetition as the evidence view reads it, whose pages a policy's digest pins.
    pub(super) fn of_spaced_words(source: &Source<'a>) -> Self {
        Self::split_by(source, &SPACED_WORDS)
    }

    fn split_by(source: &Source<'a>, splitter: &'static Splitter) -> Self {
        let (frequent_words, own_words) = frequent_words(source, splitter);
        let (lines, (templates, runs)) = (source.body_lines(), Default::default());
        let mut found = Self {
            splitter,
            frequent_words,
            templates,
            runs,
            lines,
            is_repetitive: false,
            own_words,
        };
        let mut run = (0, 0..=0);
        for line in source.lines() {
            let key = found.template(line);
            if key != run.0 {
                found.add_run(run.1);
                run = (key, line.number..=line.number);
            }
            run.1 = *run.1.start()..=line.number;
            if found.templates.len() < MAX_TEMPLATES || found.templates.contains_key(&key) {
                let template = found.templates.entry(key).or_default();
                template.count += 1;
                template.first.extend((template.count <= KEPT_LINES).then_some(line));
            }
        }
        found.add_run(run.1);
        let common = found.templates.values().filter(|it| found.is_common_template(it));
        found.is_repetitive =
            common.map(|template| template.count).sum::<usize>() * 10 >= lines * 6;
        found
    }

    /// The words of an average line that are neither frequent nor numbers, as in a changelog's entry.
    pub(super) fn own_words(&self) -> f32 {
        self.own_words
    }

    /// Whether even like lines have several words of their own.
    pub(super) fn is_wordy(&self) -> bool {
        self.own_words >= 2.0
    }

    /// Whether `line` is one of many like it, in a text that is mostly such lines.
    pub(super) fn is_common(&self, line: Line<'_>) -> bool {
        self.is_repetitive
            && !line.text.trim().is_empty()
            && self
                .templates
                .get(&self.template(line))
                .is_some_and(|it| self.is_common_template(it))
    }

    /// How many lines have the template of `line`.
    pub(super) fn count_like(&self, line: Line<'_>) -> usize {
        self.templates.get(&self.template(line)).map_or(0, |template| template.count)
    }

    /// Whether `line` is in a long run of lines like it.
    pub(super) fn is_in_run(&self, line: Line<'_>) -> bool {
        let run = self.runs.get(self.runs.partition_point(|run| *run.end() < line.number));
        run.is_some_and(|run| run.contains(&line.number))
    }

    /// The lines that stand out, in order, each with a score of at most 1.5.
    pub(super) fn unlike_lines(&self) -> Vec<(Line<'a>, f32)> {
        let rare =
            self.templates.values().filter(|it| self.is_repetitive && !self.is_common_template(it));
        let mut lines: Vec<_> = rare
            .flat_map(|Template { count, first }| {
                let score = move |nth| 1.5 / (float(*count).powf(0.25) + 0.3 * float(nth));
                first.iter().enumerate().map(move |(nth, line)| (*line, score(nth)))
            })
            .filter(|(line, _)| !line.text.trim().is_empty())
            .collect();
        lines.sort_by_key(|(line, _)| line.number);
        // A hundred odd lines are less remarkable than one.
        let crowding = (1.0 + float(lines.len()) / 40.0).sqrt();
        lines.into_iter().map(|(line, score)| (line, score / crowding)).collect()
    }

    /// The first line of each common template, in order.
    pub(super) fn examples(&self) -> impl Iterator<Item = Line<'a>> {
        let common =
            self.templates.values().filter(|it| self.is_repetitive && self.is_common_template(it));
        let mut lines: Vec<_> = common.map(|template| template.first[0]).collect();
        lines.sort_by_key(|line| line.number);
        lines.into_iter()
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

    fn is_common_template(&self, template: &Template<'_>) -> bool {
        template.count >= MIN_COMMON.max(self.lines / 500)
    }

    fn add_run(&mut self, run: RangeInclusive<usize>) {
        if run.end() - run.start() + 1 >= MIN_COMMON && self.runs.len() < MAX_RUNS {
            self.runs.push(run);
        }
    }

    fn template(&self, line: Line<'_>) -> u64 {
        let (mut template, mut first, mut is_blank, mut has_frequent) = (1, None, false, false);
        self.splitter.for_each_word(line.text, |word| {
            let is_frequent = self.frequent_words.contains(&word.whole());
            let token = if is_frequent {
                Some(word.whole())
            } else {
                self.splitter.stem(word).filter(|stem| self.frequent_words.contains(stem))
            };
            if token.is_some() || !is_blank {
                template = mix(template, token.unwrap_or(0));
            }
            first = first.or((word.digits == 0).then_some(word.letters));
            (is_blank, has_frequent) = (token.is_none(), has_frequent || is_frequent);
        });
        // Two lines with no frequent word have nothing in common unless they start alike.
        if has_frequent { template } else { mix(template, first.unwrap_or(0)) }
    }
}

/// The words in a fiftieth of the sampled lines, and the stems in a tenth. A whole word with a digit
/// must be in half of them, as a status code is and a counter is not. Also gives the
/// [other words](Repetition::own_words).
fn frequent_words(source: &Source<'_>, splitter: &Splitter) -> (FxHashSet<u64>, f32) {
    // Each of these divides the sampled lines.
    const PLAIN: usize = 50;
    const STEM: usize = 10;
    const NUMBERED: usize = 2;
    let mut counts = FxHashMap::<u64, (usize, usize, usize)>::default();
    let mut sampled = 0;
    // An odd step does not fall in with lines that alternate.
    for line in source.lines().step_by((source.body_lines() / SAMPLE_LINES) | 1) {
        sampled += 1;
        let mut add = |hash, divisor| {
            let (count, last_line, _) = counts.entry(hash).or_insert((0, 0, divisor));
            *count += usize::from(std::mem::replace(last_line, sampled) != sampled);
        };
        splitter.for_each_word(line.text, |word| {
            add(word.whole(), if word.digits == 0 { PLAIN } else { NUMBERED });
            if let Some(stem) = splitter.stem(word) {
                add(stem, STEM);
            }
        });
    }
    let least = |divisor: usize| (sampled / divisor).max(MIN_COMMON);
    let rare = counts.values().filter(|&&(count, _, of)| of == PLAIN && count < least(PLAIN));
    let own_words = float(rare.map(|(count, ..)| count).sum()) / float(sampled.max(1));
    let frequent = counts.into_iter().filter(|&(_, (count, _, of))| count >= least(of));
    (frequent.map(|(word, _)| word).collect(), own_words)
}

/// A hash of a word's digits, and one of its other bytes. Each is zero if the word has no such byte.
#[derive(Clone, Copy, Default, PartialEq)]
struct Word {
    letters: u64,
    digits: u64,
}

impl Word {
    fn whole(self) -> u64 {
        self.letters ^ mix(0, self.digits)
    }
}

#[derive(Clone, Copy)]
enum ByteClass {
    Letter,
    Digit,
    Separator,
}

/// Splits a line into words, with one look-up for each byte.
struct Splitter {
    classes: [ByteClass; 256],
    /// Stems and the end of a long line count too.
    is_fine: bool,
}

static SPACED_WORDS: Splitter = Splitter::new(b" \t,=\"'()[]", false);

/// The last two separators are the first bytes of CJK and of full-width punctuation.
static FIELDS: Splitter = Splitter::new(b" \t,=\"'()[]:;|\xe3\xef", true);

impl Splitter {
    const fn new(mut separators: &[u8], is_fine: bool) -> Self {
        let (mut classes, mut digit) = ([ByteClass::Letter; 256], b'0');
        while digit <= b'9' {
            classes[digit as usize] = ByteClass::Digit;
            digit += 1;
        }
        while let [separator, rest @ ..] = separators {
            classes[*separator as usize] = ByteClass::Separator;
            separators = rest;
        }
        Self { classes, is_fine }
    }

    fn stem(&self, word: Word) -> Option<u64> {
        (self.is_fine && word.digits != 0 && word.letters != 0).then_some(!word.letters)
    }

    fn for_each_word(&self, text: &str, mut each: impl FnMut(Word)) {
        let text = text.as_bytes();
        let (start, end) = if self.is_fine && text.len() > TEMPLATE_BYTES {
            // A fixed number of words, so that the lengths of numbers do not change the template.
            let end = &text[text.len() - END_BYTES..];
            let space = memchr::memrchr_iter(b' ', end).take(2).last();
            (&text[..TEMPLATE_BYTES - END_BYTES], &end[space.unwrap_or(0)..])
        } else {
            (&text[..text.len().min(TEMPLATE_BYTES)], &[][..])
        };
        for part in [start, end] {
            let mut word = Word::default();
            for (at, &byte) in part.iter().enumerate() {
                let add = |hash: u64| hash.rotate_left(7) ^ u64::from(byte);
                match self.classes[usize::from(byte)] {
                    ByteClass::Letter => word.letters = add(word.letters),
                    ByteClass::Digit => word.digits = add(word.digits),
                    ByteClass::Separator if word == Word::default() || joins(part, at) => {}
                    ByteClass::Separator => each(std::mem::take(&mut word)),
                }
            }
            if word != Word::default() {
                each(word);
            }
        }
    }
}

/// Whether the separator at `at`, within a word, is the colon of a time or the start of a kana.
fn joins(text: &[u8], at: usize) -> bool {
    matches!(text[at - 1..], [b'0'..=b'9', b':', b'0'..=b'9', ..] | [_, 0xe3, 0x81..=0xff, ..])
}

fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x517c_c1b7_2722_0a95)
}
