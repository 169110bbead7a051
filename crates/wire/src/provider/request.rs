//! A request for a model's turn.

use std::borrow::Cow;
use std::ops::Range;

use weir_cut::Span;

use super::Dialect;
use super::results::{self, ToolResult};
use crate::mcp::{FALLBACK_NAME, READ_MORE};

/// A request's body.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    dialect: Dialect,
    root: Span<'a>,
    /// What holds the conversation. Gemini's token count and its sign-in API wrap that in a member.
    body: Span<'a>,
}

impl<'a> Request<'a> {
    /// None unless `root` is an object.
    pub fn new(dialect: Dialect, root: Span<'a>) -> Option<Self> {
        let wrapped = || {
            either(root, "generateContentRequest", "generate_content_request")
                .or_else(|| root.get("request"))
        };
        let body = (dialect == Dialect::Gemini && root.get("contents").is_none())
            .then(wrapped)
            .flatten()
            .filter(|body| body.is_object())
            .unwrap_or(root);
        root.is_object().then_some(Self { dialect, root, body })
    }

    /// The model that it names.
    pub fn model(self) -> Option<Cow<'a, str>> {
        self.root.get("model")?.as_str()
    }

    /// Whether it asks for a stream.
    pub fn streams(self) -> bool {
        is_true(self.root.get("stream"))
    }

    /// Every tool result in it, in order.
    pub fn results(self) -> Vec<ToolResult<'a>> {
        results::find(self.dialect, self.body)
    }

    /// Whether it offers the model any tool of the agent's own.
    pub fn has_tools(self) -> bool {
        self.tool_lists().any(|list| list.elements().any(|tool| !is_hosted(tool)))
            || either(self.body, "cachedContent", "cached_content").is_some()
    }

    /// The name under which it offers Weir's reading tool. A runtime may have put a prefix on it.
    pub fn reader(self) -> Option<String> {
        let mut names = Vec::new();
        self.tool_lists().for_each(|list| collect_names(list, &mut names));
        let ends_in = |name: &str, end| {
            name.strip_suffix(end)
                .is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(['_', '.', '/', '-']))
        };
        let found = [FALLBACK_NAME, READ_MORE]
            .into_iter()
            .find_map(|end| names.iter().find(|name| name.len() <= 128 && ends_in(name, end)));
        found.map(ToString::to_string)
    }

    /// Whether the provider keeps this turn, so that the next may send results without their calls.
    pub fn keeps_state(self) -> bool {
        match self.dialect {
            Dialect::Responses => {
                self.root.get("store").is_none_or(|store| store.raw() != "false")
                    || self.root.get("previous_response_id").is_some()
            }
            Dialect::Messages => self.root.get("thread").is_some(),
            Dialect::Chat | Dialect::Gemini => false,
        }
    }

    /// The edit that makes a stream report its usage, if it would not otherwise.
    pub fn ask_for_usage(self) -> Option<(Range<usize>, String)> {
        if self.dialect != Dialect::Chat || !self.streams() {
            return None;
        }
        match self.root.get("stream_options").filter(|options| options.is_object()) {
            Some(options) if is_true(options.get("include_usage")) => None,
            Some(options) => Some(crate::splice::set_member(options, "include_usage", "true")),
            None => Some(crate::splice::set_member(
                self.root,
                "stream_options",
                r#"{"include_usage":true}"#,
            )),
        }
    }

    pub(super) fn dialect(self) -> Dialect {
        self.dialect
    }

    pub(super) fn body(self) -> Span<'a> {
        self.body
    }

    pub(super) fn root(self) -> Span<'a> {
        self.root
    }

    fn tool_lists(self) -> impl Iterator<Item = Span<'a>> {
        let items = self
            .body
            .get("input")
            .filter(|_| self.dialect == Dialect::Responses)
            .into_iter()
            .flat_map(Span::elements);
        let added =
            items.filter(|item| item.get("type").is_some_and(|kind| kind.is("additional_tools")));
        [self.body.get("tools"), self.body.get("functions")]
            .into_iter()
            .flatten()
            .chain(added.filter_map(|item| item.get("tools")))
    }
}

/// A runtime's web search is a side call whose one tool the provider runs.
fn is_hosted(tool: Span<'_>) -> bool {
    let kind = tool.get("type").and_then(Span::as_str).unwrap_or_default();
    kind.starts_with("web_search")
        || kind.starts_with("web_fetch")
        || ["googleSearch", "urlContext"].iter().any(|key| tool.get(key).is_some())
}

fn collect_names<'a>(list: Span<'a>, names: &mut Vec<Cow<'a, str>>) {
    for tool in list.elements() {
        match tool
            .get("tools")
            .or_else(|| either(tool, "functionDeclarations", "function_declarations"))
        {
            Some(group) => collect_names(group, names),
            None => names
                .extend(tool.get("function").unwrap_or(tool).get("name").and_then(Span::as_str)),
        }
    }
}

pub(super) fn is_true(value: Option<Span<'_>>) -> bool {
    value.is_some_and(|value| value.raw() == "true")
}

/// Gemini takes each key in either of two spellings.
pub(super) fn either<'a>(object: Span<'a>, camel: &str, snake: &str) -> Option<Span<'a>> {
    object.get(camel).or_else(|| object.get(snake))
}
