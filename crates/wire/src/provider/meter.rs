//! Reads a response for its usage, and for the calls that it makes.

use weir_cut::{Document, Span};

use super::Dialect;
use super::request::{either, is_true};
use super::results::qualified_name;
use super::usage::{TurnReport, Usage};

/// As many calls as one turn is likely to make.
const MOST_CALLS: usize = 256;

/// What one event means for whoever relays it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Nothing.
    Content,
    /// The model has finished, and a client may act on that, but usage may still follow.
    Finished,
    /// It holds only the usage that `stream_options` asks for.
    UsageOnly,
    /// Nothing follows it.
    End,
}

/// Follows one response.
#[derive(Debug)]
pub struct Meter {
    dialect: Dialect,
    /// The last value of each of the dialect's own fields. Streams repeat them, and never add.
    fields: [Option<u64>; 5],
    /// What a compaction inside the turn used, which the fields leave out.
    compaction: Usage,
    /// The context of the last of several passes inside the turn, which the fields add up.
    last_pass: Option<u64>,
    failed: bool,
    reading: TurnReport,
}

impl Meter {
    /// A meter that has seen nothing.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            fields: [None; 5],
            compaction: Usage::default(),
            last_pass: None,
            failed: false,
            reading: TurnReport::default(),
        }
    }

    /// Reads the data of one event of a stream.
    pub fn event(&mut self, data: &[u8]) -> Signal {
        if data.trim_ascii() == b"[DONE]" {
            return Signal::End;
        }
        let signal =
            Document::parse(data).map_or(Signal::Content, |document| self.read(document.root()));
        self.reading.is_finished |= signal != Signal::Content;
        signal
    }

    /// Reads a whole body. Gemini streams an array unless it is asked for events.
    pub fn body(&mut self, body: &[u8]) {
        let Some(document) = Document::parse(body) else { return };
        let root = document.root();
        for part in root.elements().chain(root.is_object().then_some(root)) {
            self.read(part);
        }
        (self.reading.is_final, self.reading.is_finished) = (true, true);
    }

    /// What it has seen.
    pub fn finish(self) -> TurnReport {
        let [input, cache_read, cache_write, output, extra] =
            self.fields.map(Option::unwrap_or_default);
        let uncached = input.saturating_sub(cache_read).saturating_sub(cache_write);
        let usage = match self.dialect {
            Dialect::Messages => Usage { input, cache_read, cache_write, output },
            Dialect::Chat | Dialect::Responses => {
                Usage { input: uncached, cache_read, cache_write, output }
            }
            // Its third and fifth fields are the prompts of its own tools, and its thoughts.
            Dialect::Gemini => Usage {
                input: input.saturating_sub(cache_read).saturating_add(cache_write),
                cache_read,
                cache_write: 0,
                output: output.saturating_add(extra),
            },
        };
        let reported = self.fields.iter().any(Option::is_some);
        let context = (reported && !self.failed).then(|| self.last_pass.unwrap_or(usage.context()));
        TurnReport { usage: reported.then(|| usage.plus(self.compaction)), context, ..self.reading }
    }

    fn read(&mut self, value: Span<'_>) -> Signal {
        match self.dialect {
            Dialect::Chat => self.chat(value),
            Dialect::Responses => self.responses(value),
            Dialect::Messages => self.messages(value),
            Dialect::Gemini => self.gemini(value.get("response").unwrap_or(value)),
        }
    }

    fn chat(&mut self, chunk: Span<'_>) -> Signal {
        self.model(chunk.get("model"));
        let paths = [
            "/prompt_tokens",
            "/prompt_tokens_details/cached_tokens",
            "/prompt_tokens_details/cache_write_tokens",
            "/completion_tokens",
        ];
        let reported = self.usage(chunk.get("usage"), &paths);
        let mut signal = if reported && chunk.get("error").is_none() {
            Signal::UsageOnly
        } else {
            Signal::Content
        };
        for choice in chunk.get("choices").into_iter().flat_map(Span::elements) {
            let said = choice.get("delta").or_else(|| choice.get("message"));
            self.output(said);
            self.reading.calls_tools |=
                said.and_then(|said| said.pointer("/tool_calls/0")).is_some();
            signal = if choice.get("finish_reason").is_some() {
                Signal::Finished
            } else {
                Signal::Content
            };
        }
        self.reading.is_final |= reported && signal != Signal::Content;
        signal
    }

    fn responses(&mut self, event: Span<'_>) -> Signal {
        let kind = event.get("type").and_then(Span::as_str).unwrap_or_default();
        self.output(event.get("delta"));
        self.call(event.get("item").filter(|_| kind.ends_with(".done")), "call_id");
        let response = event.get("response").unwrap_or(event);
        self.model(response.get("model"));
        if is_true(response.get("background")) {
            self.reading.background = response.get("id").and_then(Span::as_str).map(Into::into);
        }
        for item in response.get("output").into_iter().flat_map(Span::elements) {
            self.call(Some(item), "call_id");
        }
        let paths = [
            "/input_tokens",
            "/input_tokens_details/cached_tokens",
            "/input_tokens_details/cache_write_tokens",
            "/output_tokens",
        ];
        self.failed |= response.get("status").is_some_and(|status| status.is("failed"));
        let unfinished = response
            .get("status")
            .is_some_and(|status| status.is("queued") || status.is("in_progress"));
        self.reading.is_final |= self.usage(response.get("usage").filter(|_| !unfinished), &paths);
        if matches!(&*kind, "response.completed" | "response.incomplete" | "response.failed") {
            Signal::End
        } else {
            Signal::Content
        }
    }

    fn messages(&mut self, event: Span<'_>) -> Signal {
        let message = event.get("message").unwrap_or(event);
        self.model(message.get("model"));
        self.output(event.get("delta"));
        for block in event
            .get("content_block")
            .into_iter()
            .chain(message.get("content").into_iter().flat_map(Span::elements))
        {
            self.call(
                Some(block)
                    .filter(|block| block.get("type").is_some_and(|kind| kind.is("tool_use"))),
                "id",
            );
        }
        let paths = [
            "/input_tokens",
            "/cache_read_input_tokens",
            "/cache_creation_input_tokens",
            "/output_tokens",
        ];
        let reported = self.usage(message.get("usage"), &paths);
        if let Some(passes) = message.pointer("/usage/iterations") {
            self.compaction = Usage::default();
            for pass in passes.elements() {
                let [input, cache_read, cache_write, output] =
                    paths.map(|path| count(pass, path).unwrap_or(0));
                let usage = Usage { input, cache_read, cache_write, output };
                match pass.get("type").and_then(Span::as_str).as_deref() {
                    Some("compaction") => self.compaction = self.compaction.plus(usage),
                    Some("message") => self.last_pass = Some(usage.context()),
                    _ => {}
                }
            }
        }
        match event.get("type").and_then(Span::as_str).as_deref() {
            Some("message_delta") => {
                self.reading.is_final |= reported;
                Signal::Finished
            }
            Some("message_stop" | "error") => Signal::End,
            _ => Signal::Content,
        }
    }

    fn gemini(&mut self, chunk: Span<'_>) -> Signal {
        self.model(chunk.get("modelVersion"));
        let paths = [
            "/promptTokenCount",
            "/cachedContentTokenCount",
            "/toolUsePromptTokenCount",
            "/candidatesTokenCount",
            "/thoughtsTokenCount",
        ];
        self.usage(chunk.get("usageMetadata"), &paths);
        for candidate in chunk.get("candidates").into_iter().flat_map(Span::elements) {
            for part in candidate.pointer("/content/parts").into_iter().flat_map(Span::elements) {
                self.output(part.get("text"));
                self.reading.calls_tools |= either(part, "functionCall", "function_call").is_some();
            }
            self.reading.is_final |= candidate.get("finishReason").is_some();
        }
        if self.reading.is_final { Signal::Finished } else { Signal::Content }
    }

    /// Takes the counts at `paths`, and says whether there was a report.
    fn usage(&mut self, usage: Option<Span<'_>>, paths: &[&str]) -> bool {
        let Some(usage) = usage else { return false };
        for (field, path) in self.fields.iter_mut().zip(paths) {
            *field = count(usage, path).or(*field);
        }
        true
    }

    fn model(&mut self, name: Option<Span<'_>>) {
        if self.reading.model.is_none() {
            self.reading.model = name.and_then(Span::as_str).map(Into::into);
        }
    }

    /// Counts the text in a piece of output, wherever the dialect keeps it.
    fn output(&mut self, piece: Option<Span<'_>>) {
        let Some(piece) = piece else { return };
        if piece.is_string() {
            self.reading.output_bytes += piece.raw().len() as u64 - 2;
        }
        let members = piece.members().filter(|member| {
            !matches!(&*member.name, "type" | "role" | "id" | "signature" | "stop_reason")
        });
        for inner in piece.elements().chain(members.map(|member| member.value)) {
            self.output(Some(inner));
        }
    }

    fn call(&mut self, item: Option<Span<'_>>, id_key: &str) {
        let Some((item, id)) = item.and_then(|item| Some((item, item.get(id_key)?.as_str()?)))
        else {
            return;
        };
        self.reading.calls_tools = true;
        let calls = &mut self.reading.calls;
        if calls.len() < MOST_CALLS && calls.iter().all(|(known, _)| *known != id) {
            calls.extend(qualified_name(item).map(|name| (id.into_owned(), name)));
        }
    }
}

fn count(usage: Span<'_>, path: &str) -> Option<u64> {
    usage.pointer(path)?.raw().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(dialect: Dialect, body: &str) -> TurnReport {
        let mut meter = Meter::new(dialect);
        meter.body(body.as_bytes());
        meter.finish()
    }

    #[test]
    fn a_compaction_inside_a_turn_is_paid_for_and_the_last_pass_is_the_context() {
        let body = r#"{"usage":{"input_tokens":50,"output_tokens":5,"iterations":[
            {"type":"compaction","input_tokens":900,"output_tokens":70},
            {"type":"message","input_tokens":20,"output_tokens":2},
            {"type":"message","input_tokens":30,"output_tokens":3}]}}"#;
        let TurnReport { usage, context, .. } = read(Dialect::Messages, body);
        assert_eq!(
            (usage, context),
            (Some(Usage { input: 950, output: 75, ..Usage::default() }), Some(33))
        );
    }

    #[test]
    fn a_failed_turn_says_nothing_of_the_context() {
        let reading = read(Dialect::Responses, r#"{"status":"failed","usage":{"input_tokens":0}}"#);
        assert_eq!((reading.usage, reading.context), (Some(Usage::default()), None));
    }

    #[test]
    fn an_error_is_never_taken_for_the_chunk_of_usage() {
        let signal = |event: &str| Meter::new(Dialect::Chat).event(event.as_bytes());
        assert_eq!(signal(r#"{"choices":[],"usage":{}}"#), Signal::UsageOnly);
        assert_eq!(signal(r#"{"error":{},"usage":{}}"#), Signal::Content);
    }
}
