//! Accounts for the tokens and the cost of each of a model's turns.

use std::time::Duration;

use weir_events::{BYTES_PER_TOKEN, Event, LevelEvent, ModelUsage, TurnOrigin, UsageEvent};
use weir_session::{Decided, Level, LevelChange, TokenUse, Turn};
use weir_wire::provider::{TurnReport, Usage};

use super::{Sessions, Slot};
use crate::call::ModelCall;
use crate::config::Models;
use crate::{log_failure, to_json};

/// Providers keep a background response for thirty days.
const BACKGROUND_LIFETIME: Duration = Duration::from_hours(31 * 24);

#[derive(Debug, Default)]
pub struct TurnOutcome {
    /// The agent's level after the turn, if the turn was in a session.
    pub level: Option<Level>,
    /// The waiting requests that were decided when the turn freed its slot.
    pub decided: Vec<Decided>,
}

impl Sessions<'_> {
    /// Accounts for a model's answer, and hands the turn's `slot` on in the same write.
    pub fn record_turn(
        self,
        call: &ModelCall,
        report: &TurnReport,
        slot: Option<Slot<'_>>,
    ) -> TurnOutcome {
        if !self.is_billed_now(call, report) {
            let released =
                call.session_key().zip(slot).map(|(key, slot)| self.release_slot(&key, slot, None));
            return TurnOutcome { level: None, decided: released.unwrap_or_default() };
        }
        let (turn, by_model) = priced_turn(&self.gate.config.models, call, report);
        let (tokens, estimated) = tokens(call, report);
        let context = self.gate.policy().context().unwrap_or_default();
        let settled = call.session_key().and_then(|key| {
            let committed = self.commit(&key, |session| {
                let (rules, side_call) = (self.rules(), session.is_side_call(&call.agent));
                let change = session.record_turn(&call.agent, &turn, &context, rules.now);
                let is_final_turn = report.is_finished && !turn.calls_tools && !side_call;
                let used =
                    TokenUse { input: tokens.all_input(), output: tokens.output, is_final_turn };
                let decided = slot.map_or_else(Vec::new, |slot| {
                    session.tick(rules.now);
                    slot.hand_on(session, Some(used), &rules)
                });
                let level = Some(session.context_usage(call.agent.agent.as_deref()).level);
                (side_call, change, TurnOutcome { level, decided })
            });
            log_failure("settle a session", committed)
        });
        let ((side_call, change, outcome), agent_events) = settled.unwrap_or_else(|| {
            ((call.agent.is_side_call(), None, TurnOutcome::default()), Vec::new())
        });

        let Turn { model, cost_usd, .. } = turn;
        let events = self.gate.events();
        let usage = UsageEvent {
            origin: origin(call),
            model,
            tokens,
            estimated,
            side_call,
            cost_usd,
            by_model,
        };
        events.record(Event::Usage(usage));
        if let Some(LevelChange { from, to: context_usage }) = change {
            events.record(Event::Level(LevelEvent {
                origin: origin(call),
                from,
                to: context_usage.level,
                context_usage,
            }));
        }
        self.record_all(agent_events);
        outcome
    }

    /// A background response can be fetched any number of times, and is accounted for once, when it
    /// is first seen to be done.
    fn is_billed_now(self, call: &ModelCall, report: &TurnReport) -> bool {
        let Some(id) = &report.background else { return true };
        let key = to_json(&("response", &call.route, id));
        report.usage.is_some()
            && report.is_final
            && self
                .store()
                .try_increment(&key, 1, BACKGROUND_LIFETIME, self.store().now())
                .unwrap_or(true)
    }
}

/// Each model's tokens cost what that model charges. The window is that of the model that answered.
fn priced_turn(models: &Models, call: &ModelCall, report: &TurnReport) -> (Turn, Vec<ModelUsage>) {
    let names = |own: Option<&String>| -> Vec<String> {
        let requested = || [&call.model, &report.model].into_iter().flatten().cloned().collect();
        own.map_or_else(requested, |own| vec![own.clone()])
    };
    let label = |names: &[String]| names.first().map(|it| it[..it.floor_char_boundary(256)].into());
    let priced = report.by_model.iter().map(|(model, tokens)| {
        let names = names(model.as_ref());
        let cost_usd = names.iter().find_map(|name| models.cost(name, *tokens));
        ModelUsage { model: label(&names), tokens: *tokens, cost_usd }
    });
    let by_model: Vec<_> = priced.collect();
    let answering = names(report.by_model.first().and_then(|(model, _)| model.as_ref()));
    let turn = Turn {
        model: label(&answering),
        window: answering.iter().find_map(|name| models.window(name, call.window)),
        reported: report.usage.map(|usage| (usage.all_input(), usage.output)),
        cost_usd: by_model.iter().filter_map(|it| it.cost_usd).reduce(|sum, usd| sum + usd),
        context: report.context,
        calls_tools: report.calls_tools,
    };
    (turn, by_model)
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
