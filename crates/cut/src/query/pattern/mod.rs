//! The pattern of a search, matched in steps between which the search can be interrupted.
//!
//! A call into the regex engine cannot be stopped, and costs up to the pattern's size for each byte.
//! So the engine gets a text whole only if the text is short. A longer one is searched in overlapping
//! windows if matches have a greatest length, and otherwise a byte at a time by a [`Stepper`]. All
//! three ways find the same matches.

mod stepper;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, OnceLock, PoisonError};

use regex_automata::util::iter::Searcher;
use regex_automata::util::syntax;
use regex_automata::{Input, Match, meta};
use regex_syntax::hir::Hir;

use self::stepper::Stepper;
use super::BadQuery;
use crate::interrupt::Interrupt;

/// The longest pattern, and the most memory that it may compile to.
const LONGEST: usize = 1024;
const LARGEST: usize = 2 * 1024 * 1024;

/// The work of one call into the engine, as the bytes of the text times those of the compiled pattern.
const WORK_PER_CALL: usize = 1 << 28;
const MAX_STRIDE: usize = 64 * 1024;

/// A compiled pattern. Once its interrupt is set, it matches nothing.
pub(super) struct Pattern {
    regex: meta::Regex,
    hir: Hir,
    /// The most bytes that one call into the engine starts a match in.
    stride: usize,
    stepper: OnceLock<Mutex<Stepper>>,
    interrupt: Interrupt,
}

/// Checks the pattern of a query, and gives a regular expression that compiles.
pub(super) fn accept(written: &str) -> Result<String, BadQuery> {
    let bad = |problem: &str| BadQuery::new(problem, "search=error|warning");
    if written.is_empty() || written.len() > LONGEST {
        return Err(bad("search takes a pattern of 1 to 1024 bytes"));
    }
    match parse(written).map(|hir| build(&hir)) {
        Some(Some(_)) => Ok(written.to_owned()),
        Some(None) => Err(bad("This pattern repeats too much to be searched for")),
        None => Ok(regex_syntax::escape(written)),
    }
}

fn parse(pattern: &str) -> Option<Hir> {
    syntax::parse_with(pattern, &syntax::Config::new().utf8(false).multi_line(true).crlf(true)).ok()
}

fn build(hir: &Hir) -> Option<meta::Regex> {
    let config = meta::Config::new().nfa_size_limit(Some(LARGEST)).utf8_empty(false);
    meta::Builder::new().configure(config).build_from_hir(hir).ok()
}

impl Pattern {
    /// Compiles an accepted pattern. One from a damaged store matches nothing.
    pub(super) fn new(accepted: &str, interrupt: &Interrupt) -> Self {
        let compile = |hir| Some((build(&hir)?, hir));
        let hir = if interrupt.is_set() { None } else { parse(accepted) };
        let compiled = hir.and_then(compile).or_else(|| compile(Hir::fail()));
        let (regex, hir) = compiled.expect("the empty class compiles");
        let stride = (WORK_PER_CALL / regex.memory_usage().max(1)).clamp(1, MAX_STRIDE);
        Self { regex, hir, stride, stepper: OnceLock::new(), interrupt: interrupt.clone() }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        self.interrupt.is_set()
    }

    /// Whether a search of `text` is one short call into the engine.
    pub(super) fn is_quick_on(&self, text: &[u8]) -> bool {
        text.len() <= self.stride
    }

    pub(super) fn is_match(&self, text: &[u8]) -> bool {
        if self.is_quick_on(text) {
            return !self.is_interrupted() && self.regex.is_match(text);
        }
        self.search(&Input::new(text).earliest(true)).is_some()
    }

    /// The first match that starts at `from` or later.
    pub(super) fn find_at(&self, text: &[u8], from: usize) -> Option<Match> {
        self.search(&Input::new(text).range(from..))
    }

    pub(super) fn find_iter(&self, text: &[u8]) -> impl Iterator<Item = Match> {
        let search = |input: &Input<'_>| Ok(self.search(input));
        Searcher::new(Input::new(text)).into_matches_iter(search).infallible()
    }

    fn search(&self, input: &Input<'_>) -> Option<Match> {
        match self.hir.properties().maximum_len() {
            _ if self.is_interrupted() => None,
            _ if input.get_span().len() <= self.stride => self.regex.search(input),
            Some(longest) if longest <= self.stride => self.search_windows(input, longest),
            _ => {
                let stepper = self.stepper.get_or_init(|| Mutex::new(Stepper::new(&self.hir)));
                stepper.lock().unwrap_or_else(PoisonError::into_inner).find(input, &self.interrupt)
            }
        }
    }

    /// Each window reaches `longest` bytes past its stride, so it holds the whole of any match that
    /// starts in the stride. An assertion such as `\b` still sees the text outside the window.
    fn search_windows(&self, input: &Input<'_>, longest: usize) -> Option<Match> {
        let starts = (input.start()..=input.end()).step_by(self.stride);
        starts.take_while(|_| !self.is_interrupted()).find_map(|start| {
            let next = start + self.stride;
            let window = input.clone().range(start..input.end().min(next + longest));
            self.regex.search(&window.earliest(false)).filter(|found| found.start() < next)
        })
    }
}
