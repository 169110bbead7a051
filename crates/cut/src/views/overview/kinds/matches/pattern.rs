//! Guesses what was searched for, to keep that part of a long line.

use memchr::memmem;

use crate::views::overview::shares::LineStyle;
use crate::views::overview::source::Line;

const MAX_SAMPLES: usize = 32;
const MAX_SAMPLE_BYTES: usize = 400;

/// How `grep`, `git grep` and `rg` start a match when they colour it.
const MATCH_COLOURS: [&str; 3] = ["\x1b[01;31m", "\x1b[1;31m", "\x1b[1m\x1b[31m"];

/// A line is clipped if it is this much longer than its path.
const TEXT_BYTES: usize = 300;

/// The texts of the first short matches. What was searched for is in most of them.
#[derive(Default)]
pub(super) struct Pattern {
    samples: Vec<String>,
}

impl Pattern {
    pub(super) fn learn(&mut self, text: &str) {
        if self.samples.len() < MAX_SAMPLES && text.len() <= MAX_SAMPLE_BYTES {
            self.samples.push(text.to_owned());
        }
    }

    fn shared_words(&self) -> impl Iterator<Item = &str> {
        let first = self.samples.iter().take(2);
        let words = first.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
        words.filter(|word| {
            let having = self.samples.iter().filter(|text| text.contains(word));
            word.len() >= 3 && having.count() * 4 >= self.samples.len() * 3
        })
    }
}

impl LineStyle for Pattern {
    fn limit(&self, line: Line<'_>) -> usize {
        let start = &line.raw.as_bytes()[..line.raw.len().min(TEXT_BYTES)];
        TEXT_BYTES + memchr::memchr(b':', start).unwrap_or(0)
    }

    /// A coloured match, or else the shared word that is rarest in `line`.
    fn focus(&self, line: Line<'_>) -> Option<usize> {
        let raw = line.raw.as_bytes();
        MATCH_COLOURS.iter().find_map(|colour| memmem::find(raw, colour.as_bytes())).or_else(|| {
            let found = self.shared_words().take(8).filter_map(|word| {
                let mut offsets = memmem::find_iter(raw, word);
                let first = offsets.next()?;
                Some((offsets.take(1000).count(), first))
            });
            found.min().map(|(_, offset)| offset)
        })
    }
}
