//! Serves a later page: reserve, compute, commit, record.

use weir_events::{ContinuationEvent, Event, ReceiptId};
use weir_gate::{Blocking, ReadError, ReadRequest, Reply, Results};

use crate::pipeline::Pipeline;

#[derive(Debug)]
pub struct ReadOutcome {
    pub receipt: ReceiptId,
    pub reply: Result<Reply, ReadError>,
}

impl Pipeline {
    /// Answers a token in any mode, so that a rollback strands no reader.
    pub async fn read(&self, request: ReadRequest) -> ReadOutcome {
        self.run(move |pipeline, io| pipeline.blocking_read(io, &request)).await
    }

    pub fn blocking_read(&self, io: Blocking, request: &ReadRequest) -> ReadOutcome {
        let mut event =
            ContinuationEvent { seam: Some(request.seam), ..ContinuationEvent::default() };
        let reply = page(self.gate().results(io), request, &mut event);
        event.outcome = reply.as_ref().map_or_else(ReadError::code, |_| "ok");
        ReadOutcome { receipt: self.gate().events().record(Event::Continuation(event)), reply }
    }
}

/// The loop ends, because each retry means that another reader has spent some of a finite allowance.
fn page(
    results: Results<'_>,
    request: &ReadRequest,
    event: &mut ContinuationEvent,
) -> Result<Reply, ReadError> {
    loop {
        let reservation = results.reserve(request, event)?;
        let draft = reservation.compute()?;
        if let Some(reply) = results.commit_read(&reservation, &draft, event)? {
            return Ok(reply);
        }
    }
}
