//! Finds the tool results in a conversation.

use std::borrow::Cow;
use std::collections::HashMap;

use sha2::{Digest, Sha256};
use weir_cut::Span;

use super::Dialect;
use super::request::{either, is_true};

mod content;

use self::content::Shape;
pub use self::content::ToolResult;

pub(super) fn find<'a>(dialect: Dialect, body: Span<'a>) -> Vec<ToolResult<'a>> {
    let list = match dialect {
        Dialect::Chat | Dialect::Messages => body.get("messages"),
        Dialect::Responses => body.get("input").or_else(|| body.get("items")),
        Dialect::Gemini => body.get("contents"),
    };
    let mut finder = Finder::default();
    let parts = |entry: Span<'a>| match dialect {
        Dialect::Chat | Dialect::Responses => vec![entry],
        Dialect::Messages => each(entry.get("content")).collect(),
        Dialect::Gemini => each(entry.get("parts")).collect(),
    };
    for part in each(list).flat_map(parts) {
        match dialect {
            Dialect::Chat => finder.chat(part),
            Dialect::Responses => finder.responses(part),
            Dialect::Messages => finder.messages(part),
            Dialect::Gemini => finder.gemini(part),
        }
        finder.unhashed.push(part);
    }
    finder.found
}

/// The elements of a list. Gemini takes a lone object for a list of one.
fn each(list: Option<Span<'_>>) -> impl Iterator<Item = Span<'_>> {
    list.into_iter().flat_map(|list| list.elements().chain(list.is_object().then_some(list)))
}

fn text<'a>(object: Span<'a>, name: &str) -> Option<Cow<'a, str>> {
    object.get(name)?.as_str().filter(|text| !text.is_empty())
}

/// Hashes what `value` means, and not how a client happened to spell it.
fn hash_value(value: Span<'_>, hash: &mut Sha256) {
    let mut members: Vec<_> =
        value.members().filter(|member| member.value.raw() != "null").collect();
    members.sort_by(|a, b| a.name.cmp(&b.name));
    hash.update(&value.raw()[..1]);
    for member in members {
        hash_text(member.name.as_bytes(), hash);
        hash_value(member.value, hash);
    }
    value.elements().for_each(|element| hash_value(element, hash));
    let is_container = value.is_object() || value.is_array();
    hash_text(
        value.as_str().as_deref().unwrap_or(if is_container { "" } else { value.raw() }).as_bytes(),
        hash,
    );
}

fn hash_text(text: &[u8], hash: &mut Sha256) {
    hash.update((text.len() as u64).to_le_bytes());
    hash.update(text);
}

/// A tool's name, after its namespace if it has one.
pub(super) fn qualified_name(call: Span<'_>) -> Option<String> {
    let name = text(call, "name")?;
    Some(text(call, "namespace").map_or_else(
        || name.to_string(),
        |space| format!("{}__{name}", space.trim_end_matches('_')),
    ))
}

#[derive(Default)]
struct Finder<'a> {
    /// The tool of each call so far.
    names: HashMap<Cow<'a, str>, String>,
    /// The history so far. Only a result without an id needs its hash, so that is put off.
    history: Sha256,
    unhashed: Vec<Span<'a>>,
    found: Vec<ToolResult<'a>>,
}

impl<'a> Finder<'a> {
    fn chat(&mut self, message: Span<'a>) {
        for call in each(message.get("tool_calls")) {
            self.call(text(call, "id"), call.get("function").or_else(|| call.get("custom")));
        }
        if message.get("role").is_some_and(|role| role.is("tool") || role.is("function")) {
            self.result(
                message,
                text(message, "tool_call_id"),
                message.get("content"),
                Shape::Blocks("text"),
            );
        }
    }

    fn responses(&mut self, item: Span<'a>) {
        let Some(kind) = text(item, "type") else { return };
        let id = text(item, "call_id");
        let (payload, shape, built_in) = match &*kind {
            "function_call" | "custom_tool_call" => return self.call(id, Some(item)),
            "function_call_output" | "custom_tool_call_output" => {
                ("output", Shape::Blocks("input_text"), None)
            }
            "shell_call_output" => ("output", Shape::Shell, Some("shell")),
            "local_shell_call_output" => {
                ("output", Shape::Blocks("input_text"), Some("local_shell"))
            }
            "apply_patch_call_output" => {
                ("output", Shape::Blocks("input_text"), Some("apply_patch"))
            }
            // `mcp_call` and `program_output` ran at the provider, so the model has read them whole.
            _ => return,
        };
        if let Some(result) =
            self.result(item, id.or_else(|| text(item, "id")), item.get(payload), shape)
        {
            result.tool = result.tool.take().or(built_in.map(str::to_owned));
            result.failed |= item.get("status").is_some_and(|status| status.is("failed"));
        }
    }

    fn messages(&mut self, block: Span<'a>) {
        match text(block, "type").as_deref() {
            Some("tool_use") => self.call(text(block, "id"), Some(block)),
            Some("tool_result") => {
                if let Some(result) = self.result(
                    block,
                    text(block, "tool_use_id"),
                    block.get("content"),
                    Shape::Blocks("text"),
                ) {
                    result.failed = is_true(block.get("is_error"));
                }
            }
            _ => {}
        }
    }

    fn gemini(&mut self, part: Span<'a>) {
        let Some(reply) = either(part, "functionResponse", "function_response") else { return };
        let Some(response) = reply.get("response") else { return };
        // By convention the one member `output` or `error` holds the text.
        let mut members = response.members();
        let only_text = members
            .next()
            .map(|only| only.value)
            .filter(|value| value.is_string() && members.next().is_none());
        let (payload, shape) =
            only_text.map_or((response, Shape::Object), |text| (text, Shape::Blocks("text")));
        if let Some(result) = self.result(reply, text(reply, "id"), Some(payload), shape) {
            result.failed = response.get("error").is_some();
            result.attach(reply.get("parts"));
        }
    }

    fn call(&mut self, id: Option<Cow<'a, str>>, named: Option<Span<'a>>) {
        self.names.extend(id.zip(named.and_then(qualified_name)));
    }

    fn result(
        &mut self,
        holder: Span<'a>,
        id: Option<Cow<'a, str>>,
        payload: Option<Span<'a>>,
        shape: Shape,
    ) -> Option<&mut ToolResult<'a>> {
        let mut result = ToolResult::read(payload?, shape);
        result.tool = id
            .as_ref()
            .and_then(|id| self.names.get(id).cloned())
            .or_else(|| qualified_name(holder));
        if id.is_none() {
            // What follows a result changes from turn to turn, and what precedes it does not.
            self.unhashed.drain(..).for_each(|part| hash_value(part, &mut self.history));
            result.history = Some(self.history.clone().finalize().into());
        }
        result.call_id = id;
        self.found.push(result);
        self.found.last_mut()
    }
}

#[cfg(test)]
mod tests {
    use weir_cut::Document;

    use super::*;

    fn inspect<T>(dialect: Dialect, body: &str, look: impl Fn(&ToolResult<'_>) -> T) -> Vec<T> {
        let document = Document::parse(body.as_bytes()).unwrap();
        find(dialect, document.root()).iter().map(look).collect()
    }

    #[test]
    fn a_result_without_an_id_is_known_by_what_its_history_means() {
        let fingerprint = |first: &str, response: &str| {
            let reply = format!(r#"{{"functionResponse":{{"name":"f","response":{response}}}}}"#);
            inspect(
                Dialect::Gemini,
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
            inspect(Dialect::Messages, body, |result| (
                result.readable_bytes(),
                result.media_bytes()
            )),
            [(11, 6)]
        );
    }

    #[test]
    fn stored_items_are_results_and_what_the_provider_ran_is_not() {
        let body = r#"{"items":[{"type":"mcp_call","id":"a","output":"seen"},
            {"type":"function_call_output","call_id":"b","output":"new"}]}"#;
        assert_eq!(inspect(Dialect::Responses, body, |result| result.document(true)), ["new"]);
    }

    #[test]
    fn media_without_its_usual_data_is_known_by_what_it_means() {
        let fingerprint = |image: &str| {
            let block = format!(r#"{{"type":"image_url","image_url":{image}}}"#);
            let body = format!(r#"{{"messages":[{{"role":"tool","content":[{block}]}}]}}"#);
            inspect(Dialect::Chat, &body, |result| hex::encode(result.fingerprint()))
        };
        assert_eq!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{ "id": "a" }"#));
        assert_ne!(fingerprint(r#"{"id":"a"}"#), fingerprint(r#"{"id":"b"}"#));
    }

    #[test]
    fn a_page_with_a_byte_order_mark_goes_in_as_a_string() {
        let body = r#"{"contents":[{"parts":[{"functionResponse":{"response":{}}}]}]}"#;
        let payload =
            |result: &ToolResult<'_>| result.edits("\"\u{feff}{}\"", true).next().unwrap().1;
        assert_eq!(inspect(Dialect::Gemini, body, payload), ["{\"output\":\"\u{feff}{}\"}"]);
    }
}
