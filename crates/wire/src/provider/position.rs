//! Which conversation each tool result belongs to.
//!
//! No API names a conversation, and a fork gets a new session. So a conversation is known by what a
//! client never changes once it is sent: the user's own words, and the arguments of the model's calls.
//! System prompts, cache marks, reasoning and old results all come and go.

use weir_hash::Sha256;
use weir_json::Span;

use super::fingerprint::{hash_text, hash_value};
use super::tool_result::ToolResult;
use super::transcript::{Transcript, offset};

/// The members that name a conversation whose history the provider keeps.
const STORED_HISTORY: [&str; 6] = [
    "previous_response_id",
    "previous_interaction_id",
    "conversation",
    "thread",
    "cachedContent",
    "cached_content",
];

/// Where a result stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// A hash of the conversation before the result. Stored forms depend on it, so its bytes must
    /// never change.
    pub conversation: [u8; 32],
    /// The model has taken a turn since the result, so an earlier request has had it.
    pub is_answered: bool,
    /// The result's fingerprint is unlikely to occur in any other conversation.
    pub is_unique: bool,
}

/// The position of each of `results`, which are those of the request with this `body`.
pub(super) fn of(
    body: Span<'_>,
    transcript: &Transcript<'_>,
    results: &[ToolResult<'_>],
) -> Vec<Position> {
    let mut hash = Sha256::new();
    for name in STORED_HISTORY {
        body.get(name).into_iter().for_each(|history| hash_value(history, &mut hash));
    }
    let mut requests = transcript.requests().peekable();
    let mut arguments = transcript.arguments().peekable();
    let last_turn = transcript.last_turn();
    let position = |result: &ToolResult<'_>| {
        let at = offset(result.payload);
        while let Some((_, text)) = requests.next_if(|&(start, _)| start < at) {
            hash_text(text.as_bytes(), &mut hash);
        }
        while let Some(call) = arguments.next_if(|&call| offset(call) < at) {
            hash_value(call, &mut hash);
        }
        if result.call_id.is_none() {
            // Only their order tells equal results without ids apart.
            hash.update("result");
        }
        let tool = result.tool.as_deref().unwrap_or_default();
        Position {
            conversation: hash.clone().finalize(),
            is_answered: last_turn > Some(at),
            // Without an id, the fingerprint covers the history.
            is_unique: result.call_id.as_deref().is_none_or(|id| is_random(id, tool)),
        }
    };
    results.iter().map(position).collect()
}

/// Whether a call's id has a random part, so that no other conversation is likely to have it. Small
/// servers number their calls instead, as in `call_0`, or add the `tool`, as in `functions.grep:0`.
fn is_random(id: &str, tool: &str) -> bool {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let is_name = |word: &str| tool.split(is_separator).any(|name| name == word);
    id.split(is_separator).filter(|word| !is_name(word)).any(|word| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let is_padded = word.contains("0000");
        word.len() >= 20 || (word.len() >= 8 && digits > 0 && !is_padded)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_counter_is_not_a_random_id() {
        for id in
            ["toolu_01Vq7rKd3mXb", "call_x8k2m4p9", "call_QwErTyUiOpAsDfGhJkLzXcVb", "D6b1PevKs"]
        {
            assert!(is_random(id, "t"), "{id}");
        }
        for id in ["", "call_0", "call_00000017", "functions.s3__getObjectV2:12", "toolu_3"] {
            assert!(!is_random(id, "s3__getObjectV2"), "{id}");
        }
    }
}
