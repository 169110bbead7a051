//! Conversations in each provider's dialect.

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Chat,
    Responses,
    Messages,
    Gemini,
}

impl Dialect {
    pub(crate) const ALL: [Self; 4] = [Self::Chat, Self::Responses, Self::Messages, Self::Gemini];

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Chat => "/v1/chat/completions",
            Self::Responses => "/v1/responses",
            Self::Messages => "/v1/messages",
            Self::Gemini => "/v1beta/models/small:generateContent",
        }
    }

    /// A request that offers a tool, and ends with a call of `tool` and a result for each text.
    pub(crate) fn history(self, tool: &str, texts: &[&str]) -> String {
        let steps =
            texts.iter().enumerate().flat_map(|(n, text)| self.step(tool, &format!("c{n}"), text));
        let list = match self {
            Self::Chat | Self::Messages => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        };
        let steps: Value = steps.collect();
        format!(r#"{{"model":"small","tools":[{{"name":"t"}}],"{list}":{steps}}}"#)
    }

    fn step(self, tool: &str, id: &str, text: &str) -> [Value; 2] {
        match self {
            Self::Chat => [
                json!({"role": "assistant", "tool_calls": [{"id": id, "function": {"name": tool}}]}),
                json!({"role": "tool", "tool_call_id": id, "content": text}),
            ],
            Self::Responses => [
                json!({"type": "function_call", "call_id": id, "name": tool}),
                json!({"type": "function_call_output", "call_id": id, "output": text}),
            ],
            Self::Messages => [
                json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": tool}]}),
                json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": text}]}),
            ],
            Self::Gemini => [
                json!({"role": "model", "parts": [{"functionCall": {"name": tool}}]}),
                json!({"role": "user", "parts": [{"functionResponse": {"name": tool, "response": {"output": text}}}]}),
            ],
        }
    }
}

/// [`Dialect::history`] for Messages, which stands for all where the dialect does not matter.
pub(crate) fn history(tool: &str, texts: &[&str]) -> String {
    Dialect::Messages.history(tool, texts)
}

/// The text of one result in such a history.
#[track_caller]
pub(crate) fn result_in(history: &str, index: usize) -> String {
    let request: Value = history.parse().unwrap();
    request["messages"][2 * index + 1]["content"][0]["content"].as_str().unwrap().to_owned()
}

/// A Messages response that calls a tool, and reports `tokens` tokens in all.
pub(crate) fn usage(tokens: u64) -> Value {
    json!({
        "content": [{"type": "tool_use", "id": "next", "name": "t"}],
        "usage": {"input_tokens": tokens - 10, "output_tokens": 10},
    })
}
