//! What is known of why a tool was called, and the words in that to look for in its result.

mod keywords;
mod scan;
mod searcher;
mod words;

use std::fmt;

pub(crate) use self::keywords::{KeywordSet, Keywords};
pub(crate) use self::scan::KeywordScan;

/// The context of a call, as far as its seam sees it. Only the overview uses hints.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Hints {
    pub tool: String,
    /// The call's arguments: JSON, a URL's path and query, or a command line.
    pub arguments: String,
    /// What the agent said with the call.
    pub thought: String,
    /// The user's latest request, or words that were given by hand.
    pub task: String,
    /// The tool reported a failure.
    pub failed: bool,
}

impl Hints {
    /// The most bytes of each text that count, so a seam need keep no more.
    pub const MAX_BYTES: usize = 4096;

    pub fn about(words: &str) -> Self {
        Self { task: words.to_owned(), ..Self::default() }
    }
}

/// Hints quote the conversation, so they never reach a log.
impl fmt::Debug for Hints {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hints").finish_non_exhaustive()
    }
}
