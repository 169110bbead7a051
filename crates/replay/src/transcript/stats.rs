//! What was found in the transcripts, and what was left out.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Conversation;

/// The most types of skipped event that are counted by name, and the longest such name.
const MAX_TYPES: usize = 64;
const MAX_TYPE_BYTES: usize = 64;

/// The counts over all transcripts. `docs/guide/transcripts.md` defines each field.
#[derive(Debug, Default, Serialize)]
pub struct TranscriptStats {
    pub files: usize,
    pub conversations: usize,
    pub turns: usize,
    pub results: usize,
    pub labelled: usize,
    pub cut_by_runtime: usize,
    pub skipped_events: BTreeMap<String, usize>,
    pub broken_lines: usize,
    pub unknown_files: Vec<String>,
}

impl TranscriptStats {
    pub(super) fn count(&mut self, conversation: &Conversation) {
        self.conversations += 1;
        self.turns += conversation.turns.len();
        for result in &conversation.results {
            self.results += 1;
            self.labelled += usize::from(result.case.recorded.expect.is_some());
            self.cut_by_runtime += usize::from(result.is_cut_by_runtime);
        }
    }

    pub(super) fn skip(&mut self, kind: &str, events: usize) {
        let has_room = self.skipped_events.len() < MAX_TYPES && kind.len() <= MAX_TYPE_BYTES;
        let kind = if has_room || self.skipped_events.contains_key(kind) { kind } else { "other" };
        *self.skipped_events.entry(kind.to_owned()).or_default() += events;
    }

    /// Counts a transcript, and what was `skipped` in it.
    pub(super) fn add_file(&mut self, skipped: &Self) {
        self.files += 1;
        self.broken_lines += skipped.broken_lines;
        skipped.skipped_events.iter().for_each(|(kind, &events)| self.skip(kind, events));
    }
}
