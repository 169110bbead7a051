//! Reads a model's answer as it passes, and records the turn's usage exactly once.

use weir_gate::{Blocking, ModelCall};
use weir_session::Level;
use weir_wire::provider::{Endpoint, Meter, Purpose, Signal};

use super::slot::SlotGuard;
use crate::TOOL_OF_CALL;
use crate::barrier::PendingUsage;
use crate::pipeline::Pipeline;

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
}

impl Pipeline {
    pub fn start_turn(
        &self,
        endpoint: &Endpoint,
        call: ModelCall,
        keeps_state: bool,
        slot: Option<SlotGuard>,
    ) -> TurnGuard {
        let (meter, is_retrieval) =
            (Meter::new(endpoint.dialect), endpoint.purpose == Purpose::Retrieval);
        let turn = OpenTurn { call, meter, keeps_state, is_retrieval, pending: None, slot };
        TurnGuard { pipeline: self.clone(), turn: Some(turn) }
    }
}

impl TurnGuard {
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
        let mut turn = self.turn.take()?;
        let recording = self.pipeline.run(move |pipeline, io| {
            turn.meter.body(body.as_ref());
            turn.record(pipeline, io)
        });
        recording.await
    }

    /// Ends a turn that the provider never ran.
    pub fn cancel(mut self) {
        self.turn = None;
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
        let Self { call, meter, keeps_state, is_retrieval, pending: _pending, slot } = self;
        let (gate, report) = (pipeline.gate(), meter.finish());
        for (id, tool) in &report.calls {
            if keeps_state && id.len() + tool.len() <= 1024 {
                gate.notes(io).put(call.caller.as_deref(), TOOL_OF_CALL, id, tool);
            }
        }
        let is_billed = !is_retrieval || report.background.is_some();
        let outcome = is_billed.then(|| gate.sessions(io).record_turn(&call, &report)).flatten();
        if let Some(slot) = slot {
            slot.release(io, outcome.map(|outcome| outcome.used));
        }
        outcome?.level
    }
}
