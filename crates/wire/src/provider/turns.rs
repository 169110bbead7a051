//! The model's turns in a conversation, and all that it wrote in each.

use std::borrow::Cow;

use weir_json::{Document, Span};

use super::tool_result::ToolResult;

/// Arguments that are nested deeper than this are not read.
const MAX_DEPTH: usize = 16;

/// A turn runs from the model's first words or call until a result or a request follows it.
#[derive(Debug, Default)]
pub struct Turns(Vec<Turn>);

#[derive(Debug)]
struct Turn {
    offset: usize,
    text: String,
}

impl Turns {
    /// Groups what the model `wrote` by the `inputs` between. Each place is an offset in the request.
    pub(super) fn new(mut wrote: Vec<(usize, Cow<'_, str>)>, mut inputs: Vec<usize>) -> Self {
        wrote.sort_by_key(|&(offset, _)| offset);
        inputs.sort_unstable();
        let inputs_before = |offset| inputs.partition_point(|&input| input < offset);
        let turns = wrote.chunk_by(|one, next| inputs_before(one.0) == inputs_before(next.0));
        let turn = |pieces: &[(usize, Cow<'_, str>)]| Turn {
            offset: pieces[0].0,
            text: pieces.iter().flat_map(|(_, text)| [text, "\n"]).collect(),
        };
        Self(turns.map(turn).collect())
    }

    /// Where each turn starts in the request.
    pub fn offsets(&self) -> impl ExactSizeIterator<Item = usize> {
        self.0.iter().map(|turn| turn.offset)
    }

    /// The number of turns that start before `offset`.
    pub fn count_before(&self, offset: usize) -> usize {
        self.0.partition_point(|turn| turn.offset < offset)
    }

    /// The index of the turn that follows `result`, which is the number of turns if none does.
    pub fn first_to_read(&self, result: &ToolResult<'_>) -> usize {
        self.count_before(result.payload.range().start)
    }

    pub(super) fn offset(&self, turn: usize) -> usize {
        self.0[turn].offset
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|turn| turn.text.as_str())
    }
}

/// The values in a call's `arguments`, one to a line. Some dialects write them as JSON in a string.
pub(super) fn argument_text(arguments: Span<'_>) -> String {
    let (mut text, string) = (String::new(), arguments.as_str());
    let inner = string.as_deref().and_then(|json| Document::parse(json.as_bytes()));
    push_values(inner.as_ref().map_or(arguments, Document::root), MAX_DEPTH, &mut text);
    text
}

fn push_values(value: Span<'_>, depth: usize, text: &mut String) {
    if !value.is_array() && !value.is_object() {
        text.extend([&value.as_str().unwrap_or(value.raw().into()), "\n"]);
    } else if depth > 0 {
        let inner = value.elements().chain(value.members().map(|member| member.value));
        inner.for_each(|value| push_values(value, depth - 1, text));
    }
}
