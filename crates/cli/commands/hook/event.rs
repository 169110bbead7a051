//! The JSON that a runtime sends a hook on standard input.

use std::io;

use anyhow::Context;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::exit::Failure;
use crate::filter::Filter;

/// The length of `\uXXXX`.
const ESCAPE_BYTES: usize = 6;

/// The event in which Claude Code, Codex and Gemini CLI each pass on what the user has asked for.
#[derive(Deserialize)]
pub(super) struct UserRequest {
    session_id: String,
    prompt: String,
}

impl UserRequest {
    pub(super) fn note(&self, filter: &Filter) {
        filter.note_request(&self.session_id, &self.prompt);
    }
}

/// The arguments that aim an overview: a shell's command line, or any other tool's `input` as JSON.
pub(super) fn arguments(input: &Value, is_shell: bool) -> String {
    let command = input["command"].as_str().filter(|_| is_shell);
    command.map_or_else(|| input.to_string(), str::to_owned)
}

/// The error has exit code 1, since runtimes take 2 for an order to block the call.
pub(super) fn read_event<T: DeserializeOwned>() -> Result<T, Failure> {
    let mut json = io::read_to_string(io::stdin()).context("cannot read standard input")?;
    replace_lone_surrogates(&mut json);
    Ok(serde_json::from_str(&json).context("standard input is not a hook's event")?)
}

/// JavaScript leaves half of a surrogate pair where it shortens a line inside an emoji, and
/// `serde_json` refuses such a string.
fn replace_lone_surrogates(json: &mut String) {
    let mut from = 0;
    while let Some(at) = json.get(from..).and_then(|rest| Some(from + rest.find('\\')?)) {
        let next = at + ESCAPE_BYTES;
        from = match (code_unit(json, at), code_unit(json, next)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => next + ESCAPE_BYTES,
            (Some(0xd800..0xe000), _) => {
                json.replace_range(at..next, r"\ufffd");
                next
            }
            _ => at + 2,
        };
    }
}

/// The value of the `\uXXXX` that starts `at`, if one does.
fn code_unit(json: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(json.get(at..at + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        for (json, text) in [
            (r#""é\ud83d""#, "é\u{fffd}"),
            (r#""\ude00\uD83D\n""#, "\u{fffd}\u{fffd}\n"),
            (r#""\ud83d\ud83d\ude00\u0041""#, "\u{fffd}😀A"),
            (r#""\\ud83d\\\ud83d""#, "\\ud83d\\\u{fffd}"),
        ] {
            let mut json = json.to_owned();
            replace_lone_surrogates(&mut json);
            assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
        }
    }
}
