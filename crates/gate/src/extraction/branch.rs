//! One question to the model: its prompt, its checked answer, and the account of what it took.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use weir_cut::{BadQuery, Cutter, Draft, ModelAnswer, Query};
use weir_events::{BYTES_PER_TOKEN, Event, ExtractionEvent, ExtractionOrigin};
use weir_store::SessionKey;
use weir_wire::provider::Usage;

use super::extractor::{BranchError, Completion, Extractor, Prompt};
use super::prompt::{Frame, SYSTEM, UNPROMPTED};
use super::terms::AskTerms;
use crate::blocking::Blocking;
use crate::gate::Gate;

/// A server may ignore the limit on output, so Weir keeps no more than this for each token of it.
const MOST_BYTES_PER_TOKEN: u64 = 8;

pub(crate) struct Branch<'a> {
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

impl Branch<'_> {
    /// Asks the question in `query`, or Weir's own if it has none.
    pub(crate) fn run(
        self,
        io: Blocking,
        cutter: &Cutter<'_>,
        query: &Query,
    ) -> Result<Result<Answered, BranchError>, BadQuery> {
        let Self { gate, extractor, terms, origin, asked_at } = self;
        let (limits, hints) = (&terms.extraction, terms.hints(&origin.tool));
        let frame =
            Frame::new(query.ask.as_deref().unwrap_or(UNPROMPTED), &hints, limits.max_input_tokens);
        let parts = cutter.parts(query, &hints, frame.room)?;
        let (model, user, max_output_tokens) =
            (&*limits.model, &*frame.around(&parts), limits.max_output_tokens);
        let prompt = Prompt { model, system: SYSTEM, user, max_output_tokens };
        let Completion { words, usage, attempts } =
            extractor.complete(io, &prompt, asked_at + limits.timeout);

        let most = usize::try_from(max_output_tokens.saturating_mul(MOST_BYTES_PER_TOKEN))
            .unwrap_or(usize::MAX);
        let words =
            words.as_deref().map(|it| &it[..it.floor_char_boundary(most)]).map_err(|error| *error);
        let answer = words.and_then(|words| parts.answer(words).ok_or(BranchError::Empty));
        let is_free = words.is_err_and(BranchError::is_free);
        let tokens =
            usage.or_else(|| (!is_free).then(|| estimate(&prompt, words.unwrap_or_default())));

        let (time, cost_usd) =
            (asked_at.elapsed(), tokens.and_then(|it| gate.config.models.cost(model, it)));
        if let Some(key) = SessionKey::of(origin.caller.as_deref(), terms.session.as_deref()) {
            gate.sessions(io).add_extraction(&key, tokens.unwrap_or_default(), cost_usd, time);
        }
        let count = |of: fn(&ModelAnswer) -> usize| answer.as_ref().map_or(0, of) as u64;
        gate.events().record(Event::Extraction(ExtractionEvent {
            origin,
            model: model.to_owned(),
            outcome: answer.as_ref().map_or_else(|error| error.code(), |_| "ok"),
            attempts,
            tokens: tokens.unwrap_or_default(),
            estimated: usage.is_none() && !is_free,
            cost_usd,
            duration_ms: (time.as_secs_f64() * 1e6).round() / 1e3,
            saw: parts.coverage().as_str(),
            citations: count(ModelAnswer::citations),
            dropped_citations: count(ModelAnswer::dropped_citations),
        }));
        Ok(answer
            .map(|answer| Answered { answer, tokens: usage.map(|it| (it.all_input(), it.output)) }))
    }
}

fn estimate(prompt: &Prompt<'_>, words: &str) -> Usage {
    let [input, output] = [prompt.system.len() + prompt.user.len(), words.len()]
        .map(|bytes| (bytes as u64).div_ceil(BYTES_PER_TOKEN));
    Usage { input, output, ..Usage::default() }
}
