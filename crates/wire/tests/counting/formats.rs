//! One result in each format, and what a seam does with it.

use serde_json::{Value, json};
use weir_json::Document;
use weir_json::splice::{edited, quoted};
use weir_wire::mcp::{McpResult, Rewrite};
use weir_wire::provider::{Apart, Endpoint, Request, ToolResult};

pub(crate) const CAP: usize = 4096;
const PAGE: &str = "the page";

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    Chat,
    Converse,
    Gemini,
    Interactions,
    Mcp,
    Messages,
    Ollama,
    Responses,
}

/// A result on its way through a seam, which cuts it if it is over [`CAP`].
pub(crate) struct Held {
    pub(crate) readable: usize,
    pub(crate) media: usize,
    pub(crate) stored: String,
    pub(crate) forwarded: String,
}

impl Format {
    /// `holder` is the object that has the result's id. `None` if it is no result.
    pub(crate) fn hold(self, holder: &Value) -> Option<Held> {
        self.hold_apart(holder, Apart::Blocks)
    }

    pub(crate) fn hold_apart(self, holder: &Value, apart: Apart) -> Option<Held> {
        if let Self::Mcp = self {
            return hold_reply(&holder.to_string());
        }
        self.inspect(holder, |body, result| {
            result.apart = apart;
            // The pipeline bounds a browser's state in this way.
            if result.browser_state_bytes() > CAP {
                result.apart = Apart::ActiveTab;
            }
            let readable = result.readable_bytes();
            let edits = result.edits(&quoted(PAGE), true).filter(|_| readable > CAP).collect();
            let forwarded = String::from_utf8(edited(body.as_bytes(), edits)).expect("it is text");
            Held {
                readable,
                media: result.media_bytes(),
                stored: result.document(false),
                forwarded,
            }
        })
    }

    pub(crate) fn fingerprint(self, holder: &Value) -> String {
        self.inspect(holder, |_, result| hex::encode(result.fingerprint())).expect("it is a result")
    }

    fn inspect<T>(
        self,
        holder: &Value,
        look: impl Fn(&str, &mut ToolResult<'_>) -> T,
    ) -> Option<T> {
        let (path, body) = match self {
            Self::Chat => ("/chat/completions", json!({"messages": [holder]})),
            Self::Converse => {
                ("/model/m/converse", json!({"messages": [{"content": [{"toolResult": holder}]}]}))
            }
            Self::Ollama => ("/api/chat", json!({"messages": [holder]})),
            Self::Gemini => (
                "/m:generateContent",
                json!({"contents": [{"parts": [{"functionResponse": holder}]}]}),
            ),
            Self::Interactions => ("/interactions", json!({"input": [holder]})),
            Self::Messages => ("/messages", json!({"messages": [{"content": [holder]}]})),
            Self::Responses => ("/responses", json!({"input": [holder]})),
            Self::Mcp => return None,
        };
        let (dialect, body) = (Endpoint::of("POST", "localhost", path)?.dialect, body.to_string());
        let document = Document::parse(body.as_bytes())?;
        Request::new(dialect, document.root())?
            .results()
            .first_mut()
            .map(|result| look(&body, result))
    }
}

pub(crate) fn hold_reply(reply: &str) -> Option<Held> {
    let document = Document::parse(reply.as_bytes())?;
    let root = document.root();
    let mut result = McpResult::outcome(root)?;
    let readable = result.readable_bytes().max(result.structured().map_or(0, |it| it.raw().len()));
    let (media, stored) = (result.media_bytes(), result.take_document(false));
    let rewrite =
        Rewrite { page: PAGE, media_type: "text/plain", keep_media: true, as_error: false };
    let forwarded = if readable > CAP { result.rewritten(&rewrite) } else { reply.to_owned() };
    Some(Held { readable, media, stored, forwarded })
}

pub(crate) fn tool_result(content: Value) -> Value {
    let mut result = json!({"type": "tool_result", "tool_use_id": "a"});
    result["content"] = content;
    result
}

pub(crate) fn reply(result: Value) -> Value {
    let mut reply = json!({"jsonrpc": "2.0", "id": 1});
    reply["result"] = result;
    reply
}

/// The base64 of a PNG's signature and some zeros.
pub(crate) fn png() -> String {
    "iVBORw0KGgoA".to_owned() + &"AAAA".repeat(100)
}

/// Small results that between them have every member and block that Weir knows.
pub(crate) fn samples() -> Vec<(Format, Value)> {
    [provider_samples(), mcp_samples()].concat()
}

fn provider_samples() -> Vec<(Format, Value)> {
    let (png, mark) = (png(), json!({"type": "ephemeral", "ttl": "1h"}));
    let url = format!("data:image/png;base64,{png}");
    let text = json!({"type": "text", "text": "hi", "cache_control": mark, "citations": [{"cited_text": "c"}]});
    let image = json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}});
    let anthropic = json!([
        text,
        image,
        {"type": "image", "source": {"type": "url", "url": "https://example.com/a.png"}},
        {"type": "document", "title": "t", "context": "c", "citations": {"enabled": true},
            "source": {"type": "base64", "media_type": "application/pdf", "data": png}},
        {"type": "document", "title": "t", "source": {"type": "text", "media_type": "text/plain", "data": "d"}},
        {"type": "document", "source": {"type": "content", "content": [text, image]}},
        {"type": "document", "source": {"type": "file", "file_id": "f"}},
        {"type": "search_result", "source": "s", "title": "t", "content": [text]},
        {"type": "search_result", "source": "s", "content": []},
        {"type": "tool_reference", "tool_name": "f"},
        {"type": "browser_state", "tabs": [{"tab_id": "1", "title": "t", "url": "u", "active": true}]},
        {"type": "novel", "words": "w", "cache_control": mark},
    ]);
    let chat = json!([
        {"type": "text", "text": "hi", "prompt_cache_breakpoint": {"mode": "explicit"}},
        {"type": "image_url", "image_url": {"url": url, "detail": "low"}},
        {"type": "file", "file": {"filename": "a.pdf", "file_data": url}},
        {"type": "input_audio", "input_audio": {"format": "wav", "data": png}},
    ]);
    let responses = json!([
        {"type": "input_text", "text": "hi"},
        {"type": "encrypted_content", "encrypted_content": "gAAA"},
        {"type": "input_image", "image_url": url, "detail": "auto"},
        {"type": "input_file", "filename": "a.pdf", "file_url": "https://example.com/a.pdf"},
    ]);
    let command =
        json!({"stdout": "out", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}});
    let parts = json!([
        {"inlineData": {"mimeType": "image/png", "data": png}},
        {"fileData": {"mimeType": "image/png", "fileUri": "gs://b/a.png"}},
        {"text": "hi"},
    ]);
    let subcontent = json!([
        {"type": "text", "text": "hi"},
        {"type": "image", "mime_type": "image/png", "data": png, "resolution": "low"},
        {"type": "audio", "mime_type": "audio/l16", "data": png, "channels": 1},
        {"type": "video", "mime_type": "video/mp4", "uri": "gs://b/a.mp4"},
    ]);
    let step = |result: Value| json!({"type": "function_result", "call_id": "a", "name": "f", "is_error": false, "result": result});
    let converse = json!([
        {"text": "hi"},
        {"json": {"k": "v"}},
        {"image": {"format": "png", "source": {"bytes": png}}},
        {"video": {"format": "mp4", "source": {"s3Location": {"uri": "s3://b/a.mp4"}}}},
        {"document": {"name": "n", "format": "pdf", "context": "c", "source": {"bytes": png}}},
        {"document": {"name": "n", "source": {"content": [{"text": "hi"}]}}},
        {"searchResult": {"source": "s", "title": "t", "content": [{"text": "hi"}]}},
    ]);
    vec![
        (Format::Converse, json!({"toolUseId": "a", "status": "success", "content": converse})),
        (
            Format::Ollama,
            json!({"role": "tool", "tool_name": "f", "content": "hi", "images": [png]}),
        ),
        (Format::Messages, tool_result(anthropic)),
        (
            Format::Messages,
            json!({"type": "tool_result", "tool_use_id": "a", "content": "hi", "is_error": true, "cache_control": mark}),
        ),
        (Format::Chat, json!({"role": "tool", "tool_call_id": "a", "name": "f", "content": chat})),
        (
            Format::Responses,
            json!({"type": "function_call_output", "call_id": "a", "id": "fc_1", "status": "completed", "output": responses}),
        ),
        (
            Format::Responses,
            json!({"type": "shell_call_output", "call_id": "a", "output": [command, command]}),
        ),
        (Format::Gemini, json!({"name": "f", "response": {"output": "hi"}, "parts": parts})),
        (Format::Gemini, json!({"name": "f", "response": {"rows": [1], "next": "p"}})),
        (Format::Gemini, json!({"name": "f", "parts": parts})),
        (Format::Interactions, step(subcontent)),
        (Format::Interactions, step(json!({"rows": [1], "next": "p"}))),
    ]
}

fn mcp_samples() -> Vec<(Format, Value)> {
    let png = png();
    let blob = json!({"uri": "file:///a", "mimeType": "image/png", "blob": png, "text": ""});
    let note = json!({"uri": "file:///b", "text": "hi", "_meta": {"k": "v"}});
    let picture = json!({"type": "image", "mimeType": "image/png", "data": png});
    let blocks = json!([
        {"type": "text", "text": "hi", "annotations": {"audience": ["user"], "priority": 1}},
        picture,
        {"type": "resource", "resource": blob},
        {"type": "resource", "resource": note},
        {"type": "resource_link", "uri": "file:///c", "name": "c"},
    ]);
    let messages =
        json!([{"role": "user", "content": blocks[0]}, {"role": "user", "content": picture}]);
    vec![
        (
            Format::Mcp,
            reply(
                json!({"content": blocks, "structuredContent": {"a": 1, "b": 2}, "isError": false, "resultType": "complete", "_meta": {"k": "v"}}),
            ),
        ),
        (Format::Mcp, reply(json!({"contents": [note, blob], "ttlMs": 5, "cacheScope": "public"}))),
        (Format::Mcp, reply(json!({"description": "d", "messages": messages}))),
        (Format::Mcp, reply(json!({"toolResult": "hi"}))),
        (
            Format::Mcp,
            json!({"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "m", "data": {"k": "v"}}}),
        ),
    ]
}
