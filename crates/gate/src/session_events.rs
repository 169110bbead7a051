//! The receipts of a session: what a turn used, and where that left its agent.

use serde::Serialize;
use weir_session::{Fill, Level, LevelChange, Turn};
use weir_wire::provider::{Reading, Usage};

use crate::sessions::ModelCall;

/// The usual rule of thumb for English and code.
pub(crate) const BYTES_PER_TOKEN: u64 = 4;

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Whose<'a> {
    route: &'a str,
    caller: Option<&'a str>,
    session: Option<&'a str>,
    agent: Option<&'a str>,
}

impl<'a> Whose<'a> {
    fn of(call: &'a ModelCall) -> Self {
        let session = call.session.as_deref();
        Self {
            route: &call.route,
            caller: call.caller.as_deref(),
            session,
            agent: session.map(|_| call.speaker.id()),
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct UsageEvent<'a> {
    #[serde(flatten)]
    whose: Whose<'a>,
    pub(crate) model: Option<&'a str>,
    tokens: Tokens,
    /// Some of `tokens` is worked out from bytes, because the provider's report was missing or unfinished.
    estimated: bool,
    side_call: bool,
    pub(crate) cost_usd: Option<f64>,
    #[serde(skip)]
    pub(crate) reported: Option<Usage>,
}

#[derive(Serialize)]
struct Tokens {
    input: u64,
    cache_read: u64,
    cache_write: u64,
    output: u64,
}

impl<'a> UsageEvent<'a> {
    pub(crate) fn new(
        call: &'a ModelCall,
        turn: &'a Turn,
        reading: &Reading,
        side_call: bool,
    ) -> Self {
        let guess = |bytes: u64| bytes.div_ceil(BYTES_PER_TOKEN);
        let estimated = reading.usage.is_none() || !reading.is_final;
        let Usage { input, cache_read, cache_write, output } =
            reading.usage.unwrap_or(Usage { input: guess(call.request_bytes), ..Usage::default() });
        let output = if estimated { output.max(guess(reading.output_bytes)) } else { output };
        Self {
            whose: Whose::of(call),
            model: turn.model.as_deref(),
            tokens: Tokens { input, cache_read, cache_write, output },
            estimated,
            side_call,
            cost_usd: turn.cost_usd,
            reported: reading.usage,
        }
    }
}

#[derive(Serialize)]
pub(crate) struct LevelEvent<'a> {
    #[serde(flatten)]
    whose: Whose<'a>,
    from: Level,
    to: Level,
    #[serde(flatten)]
    fill: Fill,
}

impl<'a> LevelEvent<'a> {
    pub(crate) fn new(call: &'a ModelCall, LevelChange { from, to }: LevelChange) -> Self {
        Self { whose: Whose::of(call), from, to: to.level, fill: to }
    }
}
