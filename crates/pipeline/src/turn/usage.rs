//! Reads a model's answer as it passes, and records the turn's usage exactly once.

use tokio_util::task::task_tracker::TaskTrackerToken;
use weir_gate::{Blocking, ModelCall};
use weir_session::Level;
use weir_wire::provider::{Dialect, Meter, Purpose, Signal};

use super::slot::SlotGuard;
use crate::barrier::PendingUsage;
use crate::pipeline::Pipeline;
use crate::{SCRIPT_CALL, TOOL_OF_CALL};

/// A turn whose usage is owed. Dropping the guard, as when a client hangs up, records what it saw.
#[derive(Debug)]
pub struct TurnGuard {
    pipeline: Pipeline,
    turn: Option<OpenTurn>,
}

#[derive(Debug)]
struct OpenTurn {
    call: ModelCall,
    meter: Meter,
    /// The provider keeps the conversation, so later results will come without their calls.
    keeps_state: bool,
    /// A stored response is fetched again, which costs nothing unless it ran in the background.
    is_retrieval: bool,
    pending: Option<PendingUsage>,
    slot: Option<SlotGuard>,
    _unsettled: TaskTrackerToken,
}

impl Pipeline {
    pub fn start_turn(
        &self,
        dialect: &'static dyn Dialect,
        purpose: Purpose,
        call: ModelCall,
        keeps_state: bool,
        slot: Option<SlotGuard>,
    ) -> TurnGuard {
        let (meter, is_retrieval) = (Meter::new(dialect), purpose == Purpose::Retrieval);
        let turn = OpenTurn {
            call,
            meter,
            keeps_state,
            is_retrieval,
            pending: None,
            slot,
            _unsettled: self.turns().token(),
        };
        TurnGuard { pipeline: self.clone(), turn: Some(turn) }
    }
}

impl TurnGuard {
    /// Reads the answer's headers. `count` reads the number in one.
    pub fn read_headers(&mut self, count: &dyn Fn(&str) -> Option<u64>) {
        if let Some(turn) = &mut self.turn {
            turn.meter.headers(count);
        }
    }

    /// Reads the data of one event of a stream.
    pub fn read_event(&mut self, data: &[u8]) -> Signal {
        let Some(turn) = &mut self.turn else { return Signal::Content };
        let signal = turn.meter.event(data);
        if signal != Signal::Content && turn.pending.is_none() {
            turn.pending =
                turn.call.session_key().map(|key| self.pipeline.shared.barrier.hold(key));
        }
        signal
    }

    /// Reads an unstreamed `body`, which may be empty, and records the turn unless that is done.
    /// Returns the agent's new level.
    pub async fn finish(&mut self, body: impl AsRef<[u8]> + Send + 'static) -> Option<Level> {
        // A guard goes along, so that the turn is recorded even if this work is dropped unrun.
        let mut owed = Self { pipeline: self.pipeline.clone(), turn: Some(self.turn.take()?) };
        self.pipeline.run(move |pipeline, io| owed.record(pipeline, io, body.as_ref())).await
    }

    /// Ends a turn that the provider never ran.
    pub fn cancel(mut self) {
        self.turn = None;
    }

    fn record(&mut self, pipeline: &Pipeline, io: Blocking, body: &[u8]) -> Option<Level> {
        let mut turn = self.turn.take()?;
        turn.meter.body(body);
        turn.record(pipeline, io)
    }
}

impl Drop for TurnGuard {
    fn drop(&mut self) {
        if let Some(turn) = self.turn.take() {
            self.pipeline.defer(|pipeline, io| _ = turn.record(pipeline, io));
        }
    }
}

impl OpenTurn {
    fn record(self, pipeline: &Pipeline, io: Blocking) -> Option<Level> {
        let Self { call, meter, keeps_state, is_retrieval, slot, .. } = self;
        let (gate, mut report) = (pipeline.gate(), meter.finish());
        if keeps_state {
            let (notes, caller) = (gate.notes(io), call.caller.as_deref());
            let calls = report.calls.iter().map(|(id, tool)| (id.as_str(), tool.as_str()));
            let script_calls = report.script_calls.iter().map(|id| (id.as_str(), ""));
            let is_short = |(id, tool): &(&str, &str)| id.len() + tool.len() <= 1024;
            notes.put_all(caller, TOOL_OF_CALL, calls.filter(is_short));
            notes.put_all(caller, SCRIPT_CALL, script_calls.filter(is_short));
        }
        if let Some(id) = report.id.take().filter(|id| id.len() <= 1024) {
            // Only the request that starts such a response says that it runs in the background.
            let (notes, key) = (gate.notes(io), format!("background {} {id}", call.route));
            if call.runs_in_background {
                notes.set_flag(&key, true);
            }
            let is_background = call.runs_in_background || (is_retrieval && notes.flag(&key));
            report.background = is_background.then_some(id);
        }
        if is_retrieval && report.background.is_none() {
            return None;
        }
        let Some(guard) = slot else {
            return gate.sessions(io).record_turn(&call, &report, None).level;
        };
        let mut level = None;
        guard.hand_on(|slot| {
            let outcome = gate.sessions(io).record_turn(&call, &report, Some(slot));
            level = outcome.level;
            outcome.decided
        });
        level
    }
}
