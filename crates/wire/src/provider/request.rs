//! A request for a model's turn, read through its dialect.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::Edit;

use super::conversation::Conversation;
use super::dialects::Dialect;
use super::overrides::{OutputLimit, Overrides};
use super::position::{self, Position};
use super::tool_result::ToolResult;
use super::transcript::Transcript;
use super::turns::Turns;
use super::{labels, shell_tools, tools};
use crate::fields::{either, is_true};
use crate::mcp::{FALLBACK_NAME, READ_MORE};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    dialect: &'static dyn Dialect,
    pub(super) root: Span<'a>,
    /// The object that holds the conversation, which is usually `root`.
    pub(super) body: Span<'a>,
}

impl<'a> Request<'a> {
    /// None unless `root` is an object.
    pub fn new(dialect: &'static dyn Dialect, root: Span<'a>) -> Option<Self> {
        root.is_object().then(|| Self { dialect, root, body: dialect.body(root) })
    }

    pub fn model(self) -> Option<Cow<'a, str>> {
        self.root.get("model")?.as_str()
    }

    pub fn streams(self) -> bool {
        self.dialect.streams(self.root)
    }

    /// The context window that the request asks for.
    pub fn window(self) -> Option<u64> {
        self.dialect.window(self.body)
    }

    pub fn runs_in_background(self) -> bool {
        is_true(self.root.get("background"))
    }

    /// Every tool result, in order.
    pub fn results(self) -> Vec<ToolResult<'a>> {
        let mut conversation = Conversation::default();
        self.dialect.read_conversation(self.body, &mut conversation);
        conversation.results
    }

    /// What was said and called around the request's `results`. This reads the whole conversation again.
    pub fn transcript(self, results: &[ToolResult<'_>]) -> Transcript<'a> {
        let mut transcript = Transcript::new(results);
        self.dialect.read_transcript(self.body, &mut transcript);
        transcript
    }

    /// For each of `results`, the lines and rare words that the model's next `turns` took from it.
    pub fn labels(self, turns: &Turns, results: &[ToolResult<'_>]) -> Vec<Vec<String>> {
        labels::of(self.body, turns, results)
    }

    /// Where each of `results` stands in the request's `transcript`.
    pub fn positions(
        self,
        transcript: &Transcript<'_>,
        results: &[ToolResult<'_>],
    ) -> Vec<Position> {
        position::of(self.body, transcript, results)
    }

    /// Whether the request offers any tool that the agent runs. Cached content may hold some.
    pub fn has_tools(self) -> bool {
        self.dialect.tools(self.body).into_iter().any(|tool| !tools::is_hosted(tool))
            || either(self.body, "cachedContent", "cached_content").is_some()
    }

    fn definitions(self) -> Vec<Span<'a>> {
        let mut definitions = Vec::new();
        for tool in self.dialect.tools(self.body) {
            tools::collect(tool, &mut definitions);
        }
        definitions
    }

    pub(super) fn tool_names(self) -> Vec<Cow<'a, str>> {
        self.definitions().into_iter().filter_map(tools::name).collect()
    }

    /// Whether the model can run commands. A request without tools, such as a count of tokens or one
    /// whose tools the provider keeps, is judged by the tools that were `called`.
    pub fn offers_shell<'c>(self, mut called: impl Iterator<Item = &'c str>) -> bool {
        let definitions = self.definitions();
        if definitions.is_empty() {
            return called.any(shell_tools::is_shell_name);
        }
        definitions.into_iter().any(shell_tools::is_shell)
    }

    /// The name under which the request offers `read_more`. A runtime may have given it a prefix.
    pub fn read_more_tool(self) -> Option<String> {
        let mut names = self.tool_names();
        let is_prefix = |prefix: &str| prefix.is_empty() || prefix.ends_with(['_', '.', '/', '-']);
        names.retain(|name| name.len() <= 128);
        let find = |end| names.iter().find(|name| name.strip_suffix(end).is_some_and(is_prefix));
        find(FALLBACK_NAME).or_else(|| find(READ_MORE)).map(ToString::to_string)
    }

    /// Whether the provider keeps this turn, so that the next may send results without their calls.
    pub fn keeps_state(self) -> bool {
        self.dialect.keeps_state(self.root)
    }

    /// The edit that makes a stream report its usage, if it would not otherwise.
    pub fn ask_for_usage(self) -> Option<Edit> {
        self.streams().then(|| self.dialect.ask_for_usage(self.root))?
    }

    pub fn output_limit(self) -> OutputLimit {
        self.dialect.output_fields(self.body).limit
    }

    /// Where the model and the output limit will be once the `pending` edits are made.
    pub fn overrides(self, pending: &[Edit]) -> Overrides {
        Overrides::new(self.root.get("model"), self.dialect.output_fields(self.body), pending)
    }
}
