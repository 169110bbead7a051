//! The bodies of a request to the extractor, and of its reply.

use serde_json::{Value, json};
use weir_gate::{ExtractionError, Prompt};
use weir_wire::provider::{Endpoint, Meter, Usage};

use crate::config::Api;

/// The name of the limit on output that every server knows, but that some models refuse.
pub(super) const MAX_TOKENS: &str = "max_tokens";

/// The name that those models ask for instead.
pub(super) const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

/// How llama.cpp, OpenAI and Anthropic say that a prompt is over the model's window.
pub(super) const OVER_WINDOW: [&str; 3] =
    ["exceed_context_size_error", "context_length_exceeded", "prompt is too long"];

/// `limit` is the name of the limit on output.
pub(super) fn request(api: Api, prompt: &Prompt<'_>, limit: &str) -> String {
    let &Prompt { model, system, example: [question, answer], user, max_output_tokens } = prompt;
    let turns = [("system", system), ("user", question), ("assistant", answer), ("user", user)];
    let messages = turns.map(|(role, content)| json!({"role": role, "content": content}));
    let mut body = match api {
        Api::Chat => json!({"model": model, "messages": messages}),
        Api::Messages => json!({"model": model, "system": system, "messages": messages[1..]}),
    };
    body[limit] = max_output_tokens.into();
    body.to_string()
}

/// The model's words. Those that its limit has cut short end in an ellipsis.
pub(super) fn words(api: Api, reply: &[u8]) -> Result<String, ExtractionError> {
    let reply: Value = serde_json::from_slice(reply).map_err(|_| ExtractionError::Unreadable)?;
    let (message, reason) = match api {
        Api::Chat => (&reply["choices"][0]["message"], &reply["choices"][0]["finish_reason"]),
        Api::Messages => (&reply, &reply["stop_reason"]),
    };
    let has_refusal = message["refusal"].as_str().is_some_and(|words| !words.is_empty());
    if has_refusal || reason == "refusal" || reason == "content_filter" {
        return Err(ExtractionError::Refused);
    }
    let words = match message.get("content") {
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(blocks)) => {
            blocks.iter().filter_map(|block| block["text"].as_str()).collect()
        }
        Some(Value::Null) => String::new(),
        None if message.get("role").is_some() => String::new(),
        _ => return Err(ExtractionError::Unreadable),
    };
    // Some open models reason aloud first, and their servers leave that in.
    let words = match words.trim_start().strip_prefix("<think>") {
        Some(reasoning) => reasoning.split_once("</think>").unwrap_or_default().1,
        None => &words,
    };
    let is_cut_short = reason == "length" || reason == "max_tokens";
    Ok([words.trim(), if is_cut_short { "…" } else { "" }].concat())
}

pub(super) fn usage(api: Api, reply: &[u8]) -> Option<Usage> {
    let path = if api == Api::Chat { "/v1/chat/completions" } else { "/v1/messages" };
    let mut meter = Meter::new(Endpoint::of("POST", "", path)?.dialect);
    meter.body(reply);
    meter.finish().usage
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_text_of_a_reply_is_an_answer() {
        let chat = |message: Value, reason| json!({"choices": [{"message": message, "finish_reason": reason}]});
        let thinking = json!({"type": "thinking", "thinking": "hm"});
        for (api, reply, expected) in [
            (
                Api::Chat,
                chat(json!({"content": "<think>hm</think> Yes", "refusal": null}), "stop"),
                Ok("Yes"),
            ),
            (Api::Chat, chat(json!({"content": "<think>hm, on and"}), "stop"), Ok("")),
            (Api::Chat, chat(json!({"content": "Yes, and"}), "length"), Ok("Yes, and…")),
            (
                Api::Chat,
                chat(json!({"role": "assistant", "tool_calls": [{}]}), "tool_calls"),
                Ok(""),
            ),
            (
                Api::Chat,
                chat(json!({"content": "Yes"}), "content_filter"),
                Err(ExtractionError::Refused),
            ),
            (Api::Chat, json!({"error": {"message": "down"}}), Err(ExtractionError::Unreadable)),
            (Api::Chat, json!([1]), Err(ExtractionError::Unreadable)),
            (
                Api::Messages,
                json!({"content": [thinking, {"text": "Y"}, {"text": "es"}]}),
                Ok("Yes"),
            ),
            (
                Api::Messages,
                chat(json!({"content": "Yes"}), "stop"),
                Err(ExtractionError::Unreadable),
            ),
        ] {
            assert_eq!(
                words(api, reply.to_string().as_bytes()),
                expected.map(str::to_owned),
                "{reply}"
            );
        }
    }
}
