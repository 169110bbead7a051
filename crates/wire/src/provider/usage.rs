//! What a turn used, in the same terms for every dialect.

use std::collections::BTreeMap;

use weir_json::Span;

use super::conversation::{is_from_script, qualified_name};

/// More calls than one turn is likely to make.
const MAX_CALLS: usize = 256;

/// More models than are likely to work on one turn.
const MAX_MODELS: usize = 16;

/// Tokens, each counted once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Usage {
    /// Input that no cache held or took.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    /// The part of `cache_write` that is kept for an hour, and has a price of its own.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub cache_write_1h: u64,
    /// Output, reasoning included.
    pub output: u64,
}

#[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
fn is_zero(tokens: &u64) -> bool {
    *tokens == 0
}

impl Usage {
    /// All input, cached or not.
    pub fn all_input(self) -> u64 {
        self.input.saturating_add(self.cache_read).saturating_add(self.cache_write)
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            cache_read: self.cache_read.saturating_add(other.cache_read),
            cache_write: self.cache_write.saturating_add(other.cache_write),
            cache_write_1h: self.cache_write_1h.saturating_add(other.cache_write_1h),
            output: self.output.saturating_add(other.output),
        }
    }

    /// How much of the model's window the turn fills.
    pub(super) fn context(self) -> u64 {
        self.all_input().saturating_add(self.output)
    }
}

/// What a response has shown so far.
#[derive(Clone, Debug, Default)]
pub struct TurnReport {
    /// The tokens used, if the provider reported them.
    pub usage: Option<Usage>,
    /// `usage` split by model, with the one that answered first. That one has a name only if it is a
    /// fallback for the model that the request named.
    pub by_model: Vec<(Option<String>, Usage)>,
    /// How much of the model's window the turn fills. None for a turn that failed.
    pub context: Option<u64>,
    /// `usage` is the final count, and not a running one.
    pub is_final: bool,
    /// The model reached the end of its turn.
    pub is_finished: bool,
    /// The bytes of output seen, from which missing usage can be estimated.
    pub output_bytes: u64,
    pub model: Option<String>,
    /// The id of a response that runs in the background, and so can be fetched many times.
    pub background: Option<String>,
    /// The id of a response that does not itself say whether it runs in the background.
    pub id: Option<String>,
    /// The id and the tool of each call. Only the dialects with server-side state give these.
    pub calls: Vec<(String, String)>,
    /// The ids of the calls that a script made.
    pub script_calls: Vec<String>,
    /// The model called a tool or waits to be continued, so its agent has more to do.
    pub calls_tools: bool,
}

/// What one event means for whoever relays it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The turn goes on.
    Content,
    /// The model has finished, and a client may act on that, but usage may still follow.
    Finished,
    /// The event holds only the usage that `Request::ask_for_usage` asks for.
    UsageOnly,
    /// No event follows this one.
    End,
}

/// A provider's own token counts, in the order of the paths given to [`Tally::record_usage`].
pub(super) type Counts = [u64; 5];

/// What a dialect has found in a response so far.
#[derive(Debug, Default)]
pub struct Tally {
    /// The latest value of each count. Streams repeat their counts, and never add to them.
    counts: [Option<u64>; 5],
    /// Tokens that are paid for, but that the counts leave out.
    pub(super) extra_usage: Usage,
    /// The tokens of other models than the one that answered, which the counts leave out too.
    pub(super) other_models: BTreeMap<String, Usage>,
    /// The model that answered in place of the one that the request named.
    pub(super) fallback: Option<String>,
    pub(super) failed: bool,
    /// A dialect sets `context` only where the counts would give a wrong one.
    pub(super) report: TurnReport,
}

impl Tally {
    /// Takes the counts at `paths`, and returns whether there was a `usage`.
    pub(super) fn record_usage(
        &mut self,
        usage: Option<Span<'_>>,
        paths: &[&str],
        convert: fn(Counts) -> Usage,
    ) -> bool {
        let Some(usage) = usage else { return false };
        let latest = read_counts(usage, paths);
        self.counts = std::array::from_fn(|at| latest[at].or(self.counts[at]));
        let counts = self.counts.map(Option::unwrap_or_default);
        self.report.usage = self.counts.iter().any(Option::is_some).then(|| convert(counts));
        true
    }

    /// Adds tokens that the counts leave out. With no `model`, they are those of the one that answered.
    pub(super) fn record_extra(&mut self, model: Option<&str>, usage: Usage) {
        let total = match model.filter(|_| self.other_models.len() < MAX_MODELS) {
            Some(model) => self.other_models.entry(model.to_owned()).or_default(),
            None => &mut self.extra_usage,
        };
        *total = total.plus(usage);
    }

    pub(super) fn record_model(&mut self, name: Option<Span<'_>>) {
        if self.report.model.is_none() {
            self.report.model = name.and_then(Span::as_str).map(Into::into);
        }
    }

    /// Counts the text in a piece of output, wherever the dialect keeps it.
    pub(super) fn record_output(&mut self, piece: Option<Span<'_>>) {
        let Some(piece) = piece else { return };
        if piece.is_string() {
            self.report.output_bytes += piece.raw().len() as u64 - 2;
        }
        let members = piece.members().filter(|member| {
            !matches!(&*member.name, "type" | "role" | "id" | "signature" | "stop_reason")
        });
        for inner in piece.elements().chain(members.map(|member| member.value)) {
            self.record_output(Some(inner));
        }
    }

    pub(super) fn record_call(&mut self, call: Span<'_>, id_key: &str) {
        let Some(id) = call.get(id_key).and_then(Span::as_str) else { return };
        self.report.calls_tools = true;
        let scripted = &mut self.report.script_calls;
        if is_from_script(call) && scripted.len() < MAX_CALLS && scripted.iter().all(|it| *it != id)
        {
            scripted.push(id.to_string());
        }
        let calls = &mut self.report.calls;
        if calls.len() < MAX_CALLS && calls.iter().all(|(known, _)| *known != id) {
            calls.extend(qualified_name(call).map(|name| (id.into_owned(), name)));
        }
    }
}

pub(super) fn read_counts(usage: Span<'_>, paths: &[&str]) -> [Option<u64>; 5] {
    std::array::from_fn(|at| usage.pointer(paths.get(at)?)?.raw().parse().ok())
}
