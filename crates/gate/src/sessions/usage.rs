//! Accounts for the tokens and the cost of each of a model's turns.

use std::time::Duration;

use jiff::Timestamp;
use weir_events::{BYTES_PER_TOKEN, Event, LevelEvent, TurnOrigin, UsageEvent};
use weir_session::{Level, LevelChange, TokenUse, Turn};
use weir_wire::provider::{TurnReport, Usage};

use super::Sessions;
use crate::call::ModelCall;
use crate::config::Models;
use crate::{log_failure, to_json};

/// Providers keep a background response for thirty days.
const BACKGROUND_LIFETIME: Duration = Duration::from_hours(31 * 24);

#[derive(Clone, Copy, Debug)]
pub struct TurnOutcome {
    /// The agent's level after the turn, if the turn was in a session.
    pub level: Option<Level>,
    /// What the turn used, by report or by estimate.
    pub used: TokenUse,
}

impl Sessions<'_> {
    /// Accounts for a model's answer. A background response can be fetched any number of times, and
    /// is accounted for once, when it is first seen to be done.
    pub fn record_turn(self, call: &ModelCall, report: &TurnReport) -> Option<TurnOutcome> {
        if let Some(id) = &report.background {
            report.usage?;
            let key = to_json(&("response", &call.route, id));
            let is_first =
                self.store().try_increment(&key, 1, BACKGROUND_LIFETIME, self.store().now());
            is_first.unwrap_or(true).then_some(())?;
        }
        let turn = priced_turn(&self.gate.config.models, call, report);
        let context = self.gate.policy().context().unwrap_or_default();
        let in_session = call.session_key().and_then(|key| {
            let updated = self.update(&key, |session| {
                let side_call = session.is_side_call(&call.agent);
                let change = session.record_turn(&call.agent, &turn, &context, Timestamp::now());
                (side_call, change, session.context_usage(call.agent.agent.as_deref()).level)
            });
            log_failure("settle a session", updated)
        });

        let side_call = in_session.map_or(call.agent.is_side_call(), |(side_call, ..)| side_call);
        let (tokens, estimated) = tokens(call, report);
        let is_final_turn = report.is_finished && !turn.calls_tools && !side_call;
        let Turn { model, cost_usd, .. } = turn;
        let (events, reported) = (self.gate.events(), report.usage);
        let usage = UsageEvent {
            origin: origin(call),
            model,
            tokens,
            estimated,
            side_call,
            cost_usd,
            reported,
        };
        events.record(Event::Usage(usage));
        if let Some((_, Some(LevelChange { from, to: context_usage }), _)) = in_session {
            events.record(Event::Level(LevelEvent {
                origin: origin(call),
                from,
                to: context_usage.level,
                context_usage,
            }));
        }
        let used = TokenUse { input: tokens.all_input(), output: tokens.output, is_final_turn };
        Some(TurnOutcome { level: in_session.map(|(.., level)| level), used })
    }
}

fn priced_turn(models: &Models, call: &ModelCall, report: &TurnReport) -> Turn {
    let names = || [&call.model, &report.model].into_iter().flatten();
    Turn {
        model: names().next().map(|name| name[..name.floor_char_boundary(256)].to_owned()),
        window: names().find_map(|name| models.window(name, call.window)),
        reported: report.usage.map(|usage| (usage.all_input(), usage.output)),
        cost_usd: report.usage.and_then(|usage| names().find_map(|name| models.cost(name, usage))),
        context: report.context,
        calls_tools: report.calls_tools,
    }
}

/// A turn's tokens, and whether some of them had to be estimated from bytes.
fn tokens(call: &ModelCall, report: &TurnReport) -> (Usage, bool) {
    let guessed = Usage { input: call.estimated_input_tokens(), ..Usage::default() };
    let mut tokens = report.usage.unwrap_or(guessed);
    let estimated = report.usage.is_none() || !report.is_final;
    if estimated {
        tokens.output = tokens.output.max(report.output_bytes.div_ceil(BYTES_PER_TOKEN));
    }
    (tokens, estimated)
}

fn origin(ModelCall { route, caller, session, agent, .. }: &ModelCall) -> TurnOrigin {
    let agent = session.as_ref().map(|_| agent.id().to_owned());
    TurnOrigin { route: route.clone(), caller: caller.clone(), session: session.clone(), agent }
}
