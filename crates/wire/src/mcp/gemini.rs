//! What Gemini CLI needs of a tool's result.

use weir_json::splice::{replaced, with_members};
use weir_json::{Document, Span};

use super::Message;

/// Whether Gemini CLI sent this `initialize` request.
pub fn is_from_gemini_cli(request: Message<'_>) -> bool {
    let name = request.param("clientInfo").and_then(|client| client.get("name"));
    name.is_some_and(|name| name.is("gemini-cli-mcp-client"))
}

/// `reply`, amended if Gemini CLI would reject it. Where a result has no `structuredContent`, Gemini
/// CLI parses the first text in its place, and then refuses an array. The model is shown only the text.
pub fn for_gemini_cli(reply: &str) -> Option<String> {
    let document = Document::parse(reply.as_bytes())?;
    let result = document.root().get("result")?;
    let text = result.pointer("/content/0/text").and_then(Span::as_str)?;
    text.trim_start().starts_with('[').then(|| {
        replaced(
            document.root(),
            result,
            &with_members(result, &[("structuredContent", Some("{}"))]),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_array_gets_structured_content() {
        let reply =
            |text, more| format!(r#"{{"result":{{"content":[{{"text":"{text}"}}]{more}}}}}"#);
        assert_eq!(
            for_gemini_cli(&reply("[1]", "")),
            Some(reply("[1]", r#","structuredContent":{}"#))
        );
        assert_eq!(for_gemini_cli(&reply("{}", "")), None);
        assert_eq!(for_gemini_cli(r#"{"error":{"message":"[1]"}}"#), None);
    }
}
