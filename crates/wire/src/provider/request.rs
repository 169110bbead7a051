//! A request for a model's turn, read through its dialect.

use std::borrow::Cow;

use weir_cut::Span;

use super::conversation::{Conversation, either};
use super::dialects::Dialect;
use super::overrides::{OutputLimit, Overrides};
use super::tool_result::ToolResult;
use crate::mcp::{FALLBACK_NAME, READ_MORE};
use crate::splice::Edit;

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    dialect: &'static dyn Dialect,
    pub(super) root: Span<'a>,
    /// The object that holds the conversation, which is usually `root`.
    body: Span<'a>,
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
        self.root.get("stream").is_some_and(|flag| flag.raw() == "true")
    }

    /// Every tool result, in order.
    pub fn results(self) -> Vec<ToolResult<'a>> {
        let mut conversation = Conversation::default();
        self.dialect.read_conversation(self.body, &mut conversation);
        conversation.results
    }

    /// Whether the request offers any tool that the agent runs. Cached content may hold some.
    pub fn has_tools(self) -> bool {
        self.dialect.tools(self.body).into_iter().any(|tool| !is_hosted(tool))
            || either(self.body, "cachedContent", "cached_content").is_some()
    }

    /// The name under which the request offers `read_more`. A runtime may have given it a prefix.
    pub fn read_more_tool(self) -> Option<String> {
        let mut names = Vec::new();
        self.dialect.tools(self.body).into_iter().for_each(|tool| collect_names(tool, &mut names));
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

/// A runtime's web search is a side call whose one tool the provider runs. Gateways take any
/// provider's name for that tool in any dialect.
fn is_hosted(tool: Span<'_>) -> bool {
    let kind = tool.get("type").and_then(Span::as_str).unwrap_or_default();
    kind.starts_with("web_search")
        || kind.starts_with("web_fetch")
        || ["googleSearch", "urlContext"].iter().any(|key| tool.get(key).is_some())
}

fn collect_names<'a>(tool: Span<'a>, names: &mut Vec<Cow<'a, str>>) {
    let declarations = || either(tool, "functionDeclarations", "function_declarations");
    match tool.get("tools").or_else(declarations) {
        Some(group) => group.elements().for_each(|tool| collect_names(tool, names)),
        None => {
            names.extend(tool.get("function").unwrap_or(tool).get("name").and_then(Span::as_str))
        }
    }
}

#[cfg(test)]
mod tests {
    use weir_cut::Document;

    use super::*;
    use crate::provider::Endpoint;
    use crate::splice::edited;

    const CHAT: &str = "/chat/completions";
    const GEMINI: &str = "/m:generateContent";

    fn parse<'a>(path: &str, document: &'a Document<'a>) -> Request<'a> {
        Request::new(Endpoint::of("POST", path).unwrap().dialect, document.root()).unwrap()
    }

    fn inspect<T>(path: &str, body: &str, look: impl Fn(&ToolResult<'_>) -> T) -> Vec<T> {
        let document = Document::parse(body.as_bytes()).unwrap();
        parse(path, &document).results().iter().map(look).collect()
    }

    #[test]
    fn a_result_without_an_id_is_known_by_what_its_history_means() {
        let fingerprint = |first: &str, response: &str| {
            let reply = format!(r#"{{"functionResponse":{{"name":"f","response":{response}}}}}"#);
            inspect(
                GEMINI,
                &format!(r#"{{"contents":[{{"parts":[{first},{reply}]}}]}}"#),
                |result| hex::encode(result.fingerprint()),
            )
        };
        let usual = fingerprint(r#"{"text":"é","thought":true}"#, r#"{"a":[1],"b":2}"#);
        assert_eq!(
            usual,
            fingerprint(r#"{ "thought": true, "text": "\u00e9" }"#, r#"{"b": 2, "a": [ 1 ]}"#)
        );
        assert_ne!(usual, fingerprint(r#"{"text":"e","thought":true}"#, r#"{"a":[1],"b":2}"#));
        assert_ne!(usual, fingerprint(r#"{"text":"é","thought":true}"#, r#"{"a":[],"b":2}"#));
    }

    #[test]
    fn a_documents_title_counts_as_text_and_its_image_as_media() {
        let body = r#"{"messages":[{"content":[{"type":"tool_result","tool_use_id":"a","content":[
            {"type":"document","title":"four","context":"fives","source":{"type":"content","content":[
                {"type":"text","text":"hi"},{"type":"image","source":{"data":"AAAAAAAA"}}]}}]}]}]}"#;
        assert_eq!(
            inspect("/messages", body, |result| (result.readable_bytes(), result.media_bytes())),
            [(11, 6)]
        );
    }

    #[test]
    fn stored_items_are_results_and_what_the_provider_ran_is_not() {
        let body = r#"{"items":[{"type":"mcp_call","id":"a","output":"seen"},
            {"type":"function_call_output","call_id":"b","output":"new"}]}"#;
        assert_eq!(inspect("/responses", body, |result| result.document(true)), ["new"]);
    }

    #[test]
    fn media_without_its_usual_data_is_known_by_what_it_means() {
        let fingerprint = |image: &str| {
            let block = format!(r#"{{"type":"image_url","image_url":{image}}}"#);
            let body = format!(r#"{{"messages":[{{"role":"tool","content":[{block}]}}]}}"#);
            inspect(CHAT, &body, |result| hex::encode(result.fingerprint()))
        };
        assert_eq!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{ "id": "a" }"#));
        assert_ne!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{"id":"b"}"#));
    }

    #[test]
    fn a_page_with_a_byte_order_mark_goes_in_as_a_string() {
        let body = r#"{"contents":[{"parts":[{"functionResponse":{"response":{}}}]}]}"#;
        let payload =
            |result: &ToolResult<'_>| result.edits("\"\u{feff}{}\"", true).next().unwrap().1;
        assert_eq!(inspect(GEMINI, body, payload), ["{\"output\":\"\u{feff}{}\"}"]);
    }

    #[test]
    fn overrides_land_in_place_after_earlier_edits() {
        let cases = [
            (
                CHAT,
                r#"{"messages":[{"role":"tool","content":"long"}],"model":"big","stream":true}"#,
                r#"{"messages":[{"role":"tool","content":"p"}],"model":"m","stream":true,"stream_options":{"include_usage":true},"max_completion_tokens":5}"#,
            ),
            (
                "/responses",
                r#"{"model":"","input":{"type":"shell_call_output","output":""},"max_output_tokens":9}"#,
                r#"{"model":"m","input":{"type":"shell_call_output","output":"p"},"max_output_tokens":5}"#,
            ),
            ("/messages", r#"{"max_tokens":4}"#, r#"{"max_tokens":4}"#),
            (
                GEMINI,
                r#"{"request":1}"#,
                r#"{"request":1,"generationConfig":{"maxOutputTokens":5}}"#,
            ),
        ];
        for (path, body, expected) in cases {
            let document = Document::parse(body.as_bytes()).unwrap();
            let request = parse(path, &document);
            let pages =
                request.results().into_iter().flat_map(|result| result.edits("\"p\"", true));
            let edits: Vec<_> = pages.chain(request.ask_for_usage()).collect();
            let overrides = request.overrides(&edits).edits(Some(5), Some("m"));
            assert_eq!(edited(&edited(body.as_bytes(), edits), overrides), expected.as_bytes());
        }
    }
}
