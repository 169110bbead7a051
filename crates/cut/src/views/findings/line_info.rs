//! What the selection needs to know of a line, and a cache of that.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::log::classify::is_library_frame;
use crate::log::{Fingerprint, Line, LineKind, LineReader, LineRef, Log};

/// The cache starts again at this size, which only a very large page reaches.
const MAX_CACHED: usize = 14_000;

/// How a page changes the score of a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Worth {
    /// Walks pass over the line, so it is shown only as an anchor.
    Folded,
    Times(f32),
    /// The line has this score however it is reached, and even if it repeats another.
    Fixed(f32),
}

impl Worth {
    pub(super) fn apply(self, score: f32) -> f32 {
        match self {
            Self::Folded => score,
            Self::Times(factor) => score * factor,
            Self::Fixed(score) => score,
        }
    }
}

/// What is known of a line that a walk has reached.
#[derive(Clone)]
pub(crate) struct LineInfo {
    pub(crate) place: LineRef,
    pub(crate) span: Range<usize>,
    pub(crate) window: Range<usize>,
    pub(crate) kind: LineKind,
    /// The offset in the window of the words that give the line its kind.
    pub(crate) focus: usize,
    pub(super) worth: Worth,
    pub(super) fingerprint: Fingerprint,
    /// What the line's kind and length multiply its score by.
    pub(super) factor: f32,
    pub(super) in_library: bool,
}

pub(super) struct LineCache<'a> {
    log: Log<'a>,
    reader: LineReader<'a>,
    by_number: FxHashMap<usize, LineInfo>,
}

impl<'a> LineCache<'a> {
    pub(super) fn new(log: Log<'a>) -> Self {
        Self { log, reader: log.reader(), by_number: FxHashMap::default() }
    }

    pub(super) fn get(
        &mut self,
        place: LineRef,
        worth: impl FnOnce(&Line<'_>) -> Worth,
    ) -> LineInfo {
        if self.by_number.len() >= MAX_CACHED {
            self.by_number.clear();
        }
        let read = || {
            let span = self.log.span(place);
            let line = self.reader.read(span.clone());
            let in_library = line.kind == LineKind::Frame && is_library_frame(line.text);
            let factor = match line.kind {
                _ if in_library => 0.3,
                LineKind::Routine | LineKind::Progress | LineKind::Scaffold | LineKind::Cleanup => {
                    0.25
                }
                LineKind::Frame => 1.4,
                LineKind::Blank => 0.9,
                _ if !line.text.iter().any(|&b| b.is_ascii_alphanumeric() || b > 0xe2) => 0.6,
                _ if line.text.len() > 200 => 0.7,
                _ => 1.0,
            };
            let fingerprint = Fingerprint::of(line.text, line.kind);
            let worth = worth(&line);
            let Line { window, kind, focus, .. } = line;
            LineInfo { place, span, window, kind, focus, worth, fingerprint, factor, in_library }
        };
        self.by_number.entry(place.number).or_insert_with(read).clone()
    }
}
