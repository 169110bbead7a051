//! What the user and the assistant said in a conversation, as hints for its tool results.

use std::borrow::Cow;

use weir_cut::Hints;
use weir_json::Span;

use super::tool_result::ToolResult;
use super::turns::{Turns, argument_text};
use crate::fields::each;

/// The elements in which runtimes put text of their own into a user's message. A change here
/// changes the [position](super::Position) of results in running conversations.
const RUNTIME_TAGS: [&str; 6] = [
    "system-reminder",
    "environment_context",
    "environment_details",
    "user_instructions",
    "turn_aborted",
    "session_context",
];

/// A result's call is looked for among this many before it, so a long history costs linear time.
const MAX_CALLS_SEARCHED: usize = 1024;

/// Each list is in the order of the request, and places are offsets in the request.
#[derive(Debug)]
pub struct Transcript<'a> {
    requests: Vec<Message>,
    thoughts: Vec<Message>,
    calls: Vec<ToolCall<'a>>,
    result_offsets: Vec<usize>,
}

#[derive(Debug)]
struct Message {
    offset: usize,
    text: String,
}

#[derive(Debug)]
struct ToolCall<'a> {
    id: Option<Cow<'a, str>>,
    /// The call itself, if it has no arguments.
    arguments: Span<'a>,
    has_arguments: bool,
}

impl<'a> Transcript<'a> {
    pub(super) fn new(results: &[ToolResult<'_>]) -> Self {
        let result_offsets = results.iter().map(|result| offset(result.payload)).collect();
        Self { requests: Vec::new(), thoughts: Vec::new(), calls: Vec::new(), result_offsets }
    }

    /// The hints for `result`. They come from what precedes the result, so later turns do not change them.
    pub fn hints(&self, result: &ToolResult<'_>) -> Hints {
        let (call, at) = (self.call_of(result), offset(result.payload));
        let arguments =
            call.map(|call| call.arguments.as_str().unwrap_or(call.arguments.raw().into()));
        let called_at = call.map_or(at, ToolCall::offset);
        Hints {
            arguments: start(&arguments.unwrap_or_default(), Hints::MAX_BYTES).to_owned(),
            // Reasoning ends in the reason for the call.
            thought: end(latest(&self.thoughts, called_at), Hints::MAX_BYTES).to_owned(),
            task: both_ends(latest(&self.requests, at)),
            ..Hints::default()
        }
    }

    pub fn turns(&self) -> Turns {
        let thoughts = self.thoughts.iter().map(|it| (it.offset, it.text.as_str().into()));
        let calls = self.calls.iter().map(|call| {
            let text = call.has_arguments.then(|| argument_text(call.arguments));
            (call.offset(), text.unwrap_or_default().into())
        });
        let requests = self.requests.iter().map(|request| request.offset);
        let inputs = requests.chain(self.result_offsets.iter().copied());
        Turns::new(thoughts.chain(calls).collect(), inputs.collect())
    }

    /// Adds a user's message. One that holds only tool results and a runtime's text is no request.
    pub(super) fn add_request(&mut self, texts: impl Iterator<Item = Span<'a>>) {
        let mut texts = texts.peekable();
        let Some(&first) = texts.peek() else { return };
        let text = RUNTIME_TAGS.into_iter().fold(joined(texts), |text, tag| without(&text, tag));
        if !text.trim().is_empty() {
            self.requests.push(Message { offset: offset(first), text: text.trim().to_owned() });
        }
    }

    /// Adds the reasoning and the text of an assistant's `message`. Some dialects split a turn into
    /// several messages, so a turn runs on until a result or a request follows it.
    pub(super) fn add_thought(&mut self, message: Span<'a>, texts: impl Iterator<Item = Span<'a>>) {
        let (offset, text) = (offset(message), joined(texts));
        if text.trim().is_empty() {
            return;
        }
        let turn_start = self.result_before(offset).max(self.requests.last().map(|it| it.offset));
        match self.thoughts.last_mut() {
            Some(thought) if Some(thought.offset) > turn_start => {
                thought.text.extend(["\n", &text]);
            }
            _ => self.thoughts.push(Message { offset, text }),
        }
    }

    /// Adds a call, whose arguments are its first member with one of these `names`. A call that has
    /// none stands for its own arguments, and so keeps its place among parallel calls.
    pub(super) fn add_call(&mut self, id: Option<Cow<'a, str>>, call: Span<'a>, names: &[&str]) {
        let arguments = names.iter().find_map(|name| call.get(name));
        let has_arguments = arguments.is_some();
        self.calls.push(ToolCall { id, arguments: arguments.unwrap_or(call), has_arguments });
    }

    /// Each of the user's messages, after its offset.
    pub(super) fn requests(&self) -> impl Iterator<Item = (usize, &str)> {
        self.requests.iter().map(|request| (request.offset, request.text.as_str()))
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = Span<'a>> {
        self.calls.iter().filter(|call| call.has_arguments).map(|call| call.arguments)
    }

    /// The offset of the model's last words or call.
    pub(super) fn last_turn(&self) -> Option<usize> {
        self.thoughts.last().map(|it| it.offset).max(self.calls.last().map(ToolCall::offset))
    }

    fn call_of(&self, result: &ToolResult<'_>) -> Option<&ToolCall<'a>> {
        let at = offset(result.payload);
        let earlier = &self.calls[..self.calls.partition_point(|call| call.offset() < at)];
        let mut latest = earlier.iter().rev().take(MAX_CALLS_SEARCHED);
        let by_id = latest.find(|call| call.id.is_some() && call.id == result.call_id);
        by_id.or_else(|| {
            // Without ids, the results of a turn come in the order of its calls.
            let last_call = earlier.last()?.offset();
            let turn_start = self.result_before(last_call);
            let turn = &earlier[earlier.partition_point(|call| Some(call.offset()) < turn_start)..];
            let call =
                turn.get(self.count_results_before(at) - self.count_results_before(last_call))?;
            (call.id.is_none() || result.call_id.is_none()).then_some(call)
        })
    }

    fn count_results_before(&self, offset: usize) -> usize {
        self.result_offsets.partition_point(|&result| result < offset)
    }

    fn result_before(&self, offset: usize) -> Option<usize> {
        self.result_offsets[..self.count_results_before(offset)].last().copied()
    }
}

impl ToolCall<'_> {
    fn offset(&self) -> usize {
        offset(self.arguments)
    }
}

/// The strings of a message's `content`, which is one string or a list of blocks.
pub(super) fn texts(content: Option<Span<'_>>) -> impl Iterator<Item = Span<'_>> {
    let blocks =
        each(content).filter_map(|block| block.get("text").or_else(|| block.get("thinking")));
    content.into_iter().chain(blocks).filter(|text| text.is_string())
}

pub(super) fn offset(value: Span<'_>) -> usize {
    value.range().start
}

fn joined<'a>(texts: impl Iterator<Item = Span<'a>>) -> String {
    texts.filter_map(Span::as_str).collect::<Vec<_>>().join("\n")
}

fn latest(messages: &[Message], before: usize) -> &str {
    let earlier = &messages[..messages.partition_point(|message| message.offset < before)];
    earlier.last().map_or("", |message| &message.text)
}

/// `text` without its elements of this `tag`. A tag that is never closed is the user's own word.
fn without(mut text: &str, tag: &str) -> String {
    let (open, close) = (format!("<{tag}>"), format!("</{tag}>"));
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once(&open)
        && let Some((_, after)) = rest.split_once(&close)
    {
        kept.push_str(before);
        text = after;
    }
    kept + text
}

/// A long request is usually pasted material, with the question before it or after it.
fn both_ends(text: &str) -> String {
    const HALF: usize = (Hints::MAX_BYTES - 1) / 2;
    if text.len() <= Hints::MAX_BYTES {
        return text.to_owned();
    }
    [start(text, HALF), end(text, HALF)].join("\n")
}

fn start(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

fn end(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}
