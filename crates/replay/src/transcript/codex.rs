//! Codex's rollouts, which wrap the items of OpenAI's Responses API.

use std::mem;

use weir_json::Span;
use weir_wire::provider::Usage;

use super::format::{Format, text};
use super::history::{Body, History};

#[derive(Debug, Default)]
pub(super) struct Codex(History);

impl Format for Codex {
    fn read(&mut self, event: Span<'_>, done: &mut Vec<Body>) -> bool {
        let Some(payload) = event.get("payload").filter(|it| it.is_object()) else { return false };
        match text(event, "/type").as_deref() {
            Some("session_meta") => self.finish(done),
            Some("turn_context") => self.0.model = text(payload, "/model").map(Into::into),
            Some("response_item") => self.0.push(payload.raw()),
            Some("token_usage_record") => self.add_usage(payload.get("usage")),
            Some("event_msg") if payload.get("type").is_some_and(|it| it.is("token_count")) => {
                self.add_usage(payload.pointer("/info/last_token_usage"));
            }
            Some("compacted") => self.compact(payload),
            _ => return false,
        }
        true
    }

    fn finish(&mut self, done: &mut Vec<Body>) {
        if !self.0.messages.is_empty() {
            done.push(mem::take(&mut self.0).into_body("input"));
        }
    }
}

impl Codex {
    /// Codex has its own names for the provider's counts, and reports zeros after a compaction.
    fn add_usage(&mut self, counts: Option<Span<'_>>) {
        let count =
            |name| counts.and_then(|it| it.get(name)?.raw().parse::<u64>().ok()).unwrap_or(0);
        let (cache_read, cache_write) =
            (count("cached_input_tokens"), count("cache_write_input_tokens"));
        let input = count("input_tokens").saturating_sub(cache_read).saturating_sub(cache_write);
        let usage = Usage {
            input,
            cache_read,
            cache_write,
            output: count("output_tokens"),
            ..Usage::default()
        };
        if usage.all_input() > 0 {
            self.0.record_usage(usage);
        }
    }

    /// What the model had said or been given as a result is in the history already, so only the
    /// instructions and the user's messages are taken from the new history. The summary is one of them.
    fn compact(&mut self, payload: Span<'_>) {
        self.0.record_compaction();
        if let Some(items) = payload.get("replacement_history") {
            let is_input =
                |item: &Span<'_>| item.get("role").is_some_and(|role| !role.is("assistant"));
            items.elements().filter(is_input).for_each(|item| self.0.push(item.raw()));
        } else if let Some(summary) = payload.get("message") {
            self.0.push(format!(r#"{{"role":"user","content":{}}}"#, summary.raw()));
        }
    }
}
