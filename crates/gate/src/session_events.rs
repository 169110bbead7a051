//! The receipts of a session: what a turn used, and what became of its agents.

use jiff::Timestamp;
use serde::Serialize;
use weir_session::{
    Action, ChildView, Fill, Level, LevelChange, Session, SessionEvent, State, TokenUse, Turn,
};
use weir_store::SessionKey;
use weir_wire::provider::{TurnReport, Usage};

use crate::receipt::ReceiptId;
use crate::sessions::ModelCall;

/// The usual rule of thumb for English and code.
pub const BYTES_PER_TOKEN: u64 = 4;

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
    #[serde(skip)]
    broke_off: bool,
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
        reading: &TurnReport,
        side_call: bool,
    ) -> Self {
        let guess = |bytes: u64| bytes.div_ceil(BYTES_PER_TOKEN);
        let estimated = reading.usage.is_none() || !reading.is_final;
        let Usage { input, cache_read, cache_write, output } =
            reading.usage.unwrap_or(Usage { input: call.estimated_input(), ..Usage::default() });
        let output = if estimated { output.max(guess(reading.output_bytes)) } else { output };
        Self {
            whose: Whose::of(call),
            model: turn.model.as_deref(),
            tokens: Tokens { input, cache_read, cache_write, output },
            estimated,
            broke_off: !reading.is_finished,
            side_call,
            cost_usd: turn.cost_usd,
            reported: reading.usage,
        }
    }

    /// What a sub-agent is charged for this turn.
    pub(crate) fn charge(&self, calls_tools: bool) -> TokenUse {
        let Tokens { input, cache_read, cache_write, output } = self.tokens;
        let is_last_word = !(calls_tools || self.side_call || self.broke_off);
        TokenUse {
            input: Usage { input, cache_read, cache_write, output }.all_input(),
            output,
            is_last_word,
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

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct AgentEvent<'a> {
    pub(crate) caller: Option<&'a str>,
    pub(crate) session: Option<&'a str>,
    #[serde(flatten)]
    pub(crate) happening: &'a SessionEvent,
    pub(crate) applied: bool,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct OutcomeEvent<'a> {
    pub(crate) caller: Option<&'a str>,
    pub(crate) session: &'a str,
    pub(crate) agent: Option<&'a str>,
    pub(crate) success: bool,
}

/// The start or the end of a sub-agent, as a webhook tells of it. It holds nothing that any agent wrote.
#[derive(Clone, Debug, Serialize)]
pub struct Milestone {
    /// `subagent_started` or `subagent_completed`.
    pub event: &'static str,
    /// That of its receipt, by which a receiver knows a repeat.
    id: String,
    time: Timestamp,
    caller: Option<String>,
    session: String,
    agent: String,
    parent: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    state: State,
    tokens: u64,
    seconds: f64,
}

impl Milestone {
    /// The event of a sub-agent's start.
    pub const STARTED: &str = "subagent_started";

    pub(crate) fn of(
        receipt: ReceiptId,
        key: &SessionKey,
        happening: &SessionEvent,
        session: &Session,
    ) -> Option<Self> {
        let (event, state) = match happening.action {
            Action::Started => (Self::STARTED, State::Running),
            Action::Completed { outcome } => ("subagent_completed", outcome),
            _ => return None,
        };
        let ChildView { id: agent, parent, kind, tokens, seconds, .. } =
            session.team().agents.into_iter().find(|child| child.id == happening.agent)?;
        let (id, caller, session) = (receipt.to_string(), key.caller.clone(), key.id.clone());
        Some(Self {
            event,
            id,
            time: Timestamp::now(),
            caller,
            session,
            agent,
            parent,
            kind,
            state,
            tokens,
            seconds,
        })
    }
}
