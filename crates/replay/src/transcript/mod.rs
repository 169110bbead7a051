//! Agents' transcripts, as conversations whose tool results are labelled cases.
//!
//! A format gathers a file's events into the body of a provider request. The dialects of a provider
//! route then find the results, the hints and the labels in that body.

mod claude;
mod codex;
mod conversation;
mod file;
mod files;
mod format;
mod history;
mod messages;
mod stats;

use weir_wire::provider::Usage;

pub use self::files::Transcripts;
pub use self::stats::TranscriptStats;
use crate::corpus::Case;

/// One agent's conversation with a model. A sub-agent has one of its own.
#[derive(Debug)]
pub struct Conversation {
    /// The transcript's path, and which of its conversations this is if it has several.
    pub name: String,
    pub model: Option<String>,
    pub turns: Vec<Turn>,
    /// In the order of their turns.
    pub results: Vec<RecordedResult>,
}

/// One request to the model, and its answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turn {
    /// The bytes of the messages that the model was sent, tool results included. A transcript seldom
    /// has the system prompt or the tools' definitions, so `usage` is the better measure.
    pub input_bytes: u64,
    /// The provider's own count, if the transcript has it.
    pub usage: Option<Usage>,
    /// A summary replaced the history just before this turn, so no earlier result is in its input.
    pub follows_compaction: bool,
}

/// A tool result, with its hints and its labels.
#[derive(Debug)]
pub struct RecordedResult {
    pub(crate) case: Case,
    /// The index of the first turn whose input has the result. It is the number of turns if the
    /// transcript ends before the model answered.
    pub turn: usize,
    /// The runtime had already cut the result, so the transcript does not have all of it.
    pub is_cut_by_runtime: bool,
}
