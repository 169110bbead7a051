//! The clients that do not treat a result as MCP intends.

use serde::de::IgnoredAny;
use weir_json::splice::{replaced, with_members};
use weir_json::{Document, Span};

use super::Message;

/// An agent runtime with no screen for a server's content. It shows its model every block,
/// whatever the block's audience, and any resource that the model asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownClient {
    ClaudeCode,
    GeminiCli,
    OpenCode,
}

impl KnownClient {
    /// The client that names itself in `request`, in a handshake or as a stateless client does.
    pub fn of(request: Message<'_>) -> Option<Self> {
        let stateless = || request.param("_meta")?.get("io.modelcontextprotocol/clientInfo");
        Self::named(&request.param("clientInfo").or_else(stateless)?.get("name")?.as_str()?)
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::ClaudeCode, Self::GeminiCli, Self::OpenCode].into_iter().find(|it| it.name() == name)
    }

    /// The name in the client's `clientInfo`.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::GeminiCli => "gemini-cli-mcp-client",
            Self::OpenCode => "opencode",
        }
    }

    /// A `reply` that holds a page, in a form that `client` accepts.
    pub fn adapt(client: Option<Self>, reply: String) -> String {
        let amended = (client == Some(Self::GeminiCli)).then(|| for_gemini_cli(&reply));
        amended.flatten().unwrap_or(reply)
    }
}

/// `reply`, amended if Gemini CLI would reject it. Where a result has no `structuredContent`, Gemini
/// CLI parses the first text in its place, and then refuses any JSON but an object. The model is
/// shown only the text.
fn for_gemini_cli(reply: &str) -> Option<String> {
    let document = Document::parse(reply.as_bytes())?;
    let result = document.root().get("result")?;
    let text = result.pointer("/content/0/text").and_then(Span::as_str)?;
    if text.trim_start().starts_with('{') || serde_json::from_str::<IgnoredAny>(&text).is_err() {
        return None;
    }
    let amended = with_members(result, &[("structuredContent", Some("{}"))]);
    Some(replaced(document.root(), result, &amended))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_json_that_is_no_object_gets_structured_content() {
        let reply =
            |text, more| format!(r#"{{"result":{{"content":[{{"text":"{text}"}}]{more}}}}}"#);
        for text in ["[1]", " 7", "null", r#"\"a\""#] {
            let amended = reply(text, r#","structuredContent":{}"#);
            assert_eq!(for_gemini_cli(&reply(text, "")), Some(amended));
        }
        for text in ["{}", "[weir: a notice]"] {
            assert_eq!(for_gemini_cli(&reply(text, "")), None);
        }
        assert_eq!(for_gemini_cli(r#"{"error":{"message":"[1]"}}"#), None);
    }
}
