//! One question to the model: its prompt, its checked answer, and the account of what it took.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use weir_cut::{BadQuery, Cutter, Draft, ModelAnswer, Query};
use weir_events::{BYTES_PER_TOKEN, Event, ExtractionEvent, ExtractionOrigin, milliseconds};
use weir_policy::Extraction;
use weir_store::SessionKey;
use weir_wire::provider::Usage;

use super::prompt::{self, EXAMPLE, SYSTEM};
use super::terms::AskTerms;
use crate::blocking::Blocking;
use crate::extractor::{Completion, ExtractionError, Extractor, Prompt};
use crate::gate::Gate;

/// A server may ignore the limit on output, so Weir keeps no more than this for each token of it.
const MOST_BYTES_PER_TOKEN: u64 = 8;

pub(crate) struct ExtractionCall<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) extractor: &'a dyn Extractor,
    pub(crate) terms: &'a AskTerms,
    pub(crate) origin: ExtractionOrigin,
    /// When the question was asked, from which its one deadline counts.
    pub(crate) asked_at: Instant,
}

/// An answer as it is stored.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Answered {
    answer: ModelAnswer,
    /// The input and the output tokens, if the model reported them.
    tokens: Option<(u64, u64)>,
}

impl Answered {
    pub(crate) fn page(&self, cutter: &Cutter<'_>) -> Draft {
        let usage = self.tokens.map_or("and reported no usage".to_owned(), |(input, output)| {
            format!("and used {input} input and {output} output tokens")
        });
        cutter.answer_page(&self.answer, &usage)
    }
}

impl ExtractionCall<'_> {
    /// Asks the question in `query`, or Weir's own if it has none.
    pub(crate) fn run(
        self,
        io: Blocking,
        cutter: &Cutter<'_>,
        query: &Query,
    ) -> Result<Result<Answered, ExtractionError>, BadQuery> {
        let Extraction { ref model, max_input_tokens, max_output_tokens, timeout, .. } =
            self.terms.extraction;
        let hints = self.terms.hints(&self.origin.tool);
        let (user, parts) = prompt::compose(cutter, query, &hints, max_input_tokens)?;
        let prompt =
            Prompt { model, system: SYSTEM, example: EXAMPLE, user: &user, max_output_tokens };
        let Completion { words, usage, attempts } =
            self.extractor.complete(io, &prompt, self.asked_at + timeout);

        let words = words.as_deref().map(|it| clip(it, max_output_tokens)).map_err(|error| *error);
        let answer = words.and_then(|words| parts.answer(words).ok_or(ExtractionError::Empty));
        let is_estimated = usage.is_none() && !words.is_err_and(ExtractionError::is_free);
        let tokens =
            if is_estimated { Some(estimate(&prompt, words.unwrap_or_default())) } else { usage };

        let Self { gate, terms, origin, asked_at, .. } = self;
        let time = asked_at.elapsed();
        let cost_usd = tokens.and_then(|tokens| gate.config.models.cost(model, tokens));
        let tokens = tokens.unwrap_or_default();
        if let Some(key) = SessionKey::of(origin.caller.as_deref(), terms.session.as_deref()) {
            gate.sessions(io).add_extraction(&key, tokens, cost_usd, time);
        }
        gate.events().record(Event::Extraction(ExtractionEvent {
            origin,
            model: model.clone(),
            outcome: answer.as_ref().map_or_else(|error| error.code(), |_| "ok"),
            attempts,
            tokens,
            estimated: is_estimated,
            cost_usd,
            duration_ms: milliseconds(time),
            saw: parts.coverage().as_str(),
            citations: answer.as_ref().map_or(0, ModelAnswer::citations) as u64,
            dropped_citations: answer.as_ref().map_or(0, ModelAnswer::dropped_citations) as u64,
        }));
        let tokens = usage.map(|usage| (usage.all_input(), usage.output));
        Ok(answer.map(|answer| Answered { answer, tokens }))
    }
}

fn clip(words: &str, max_output_tokens: u64) -> &str {
    let most = max_output_tokens.saturating_mul(MOST_BYTES_PER_TOKEN);
    &words[..words.floor_char_boundary(most.try_into().unwrap_or(usize::MAX))]
}

fn estimate(prompt: &Prompt<'_>, words: &str) -> Usage {
    let sent = prompt.example.into_iter().chain([prompt.system, prompt.user]).map(str::len).sum();
    let [input, output] = [sent, words.len()].map(|bytes| (bytes as u64).div_ceil(BYTES_PER_TOKEN));
    Usage { input, output, ..Usage::default() }
}
