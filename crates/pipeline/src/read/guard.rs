//! The steps of one read, which always end in its receipt.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use weir_cut::{Draft, Interrupt};
use weir_events::{ContinuationEvent, Event, ReceiptId};
use weir_gate::{Blocking, ReadError, ReadRequest, Reply, Reservation};

use crate::pipeline::Pipeline;
use crate::threads;

#[derive(Debug)]
pub struct ReadOutcome {
    pub receipt: ReceiptId,
    pub reply: Result<Reply, ReadError>,
}

/// A read that owes its receipt.
#[derive(Debug)]
pub(super) struct ReadGuard {
    pub(super) pipeline: Pipeline,
    request: ReadRequest,
    pub(super) started: Instant,
    event: ContinuationEvent,
    is_recorded: bool,
}

/// A reservation, and its page unless that was interrupted.
pub(super) type Computed = (Reservation, Option<Result<Draft, ReadError>>);

/// How a read ends. `None` means that it starts again.
pub(super) type Ending = Option<Result<Reply, ReadError>>;

pub(super) fn compute(reservation: Reservation, interrupt: &Interrupt) -> Computed {
    let draft = reservation.compute(interrupt);
    (reservation, draft)
}

impl ReadGuard {
    pub(super) fn new(pipeline: &Pipeline, request: ReadRequest) -> Self {
        Self {
            pipeline: pipeline.clone(),
            started: Instant::now(),
            event: ContinuationEvent { seam: Some(request.seam), ..ContinuationEvent::default() },
            request,
            is_recorded: false,
        }
    }

    pub(super) fn reserve(&mut self, io: Blocking) -> Result<Reservation, ReadError> {
        self.pipeline.gate().results(io).reserve(&self.request, &mut self.event)
    }

    /// When a query must have ended. An `ask` has a deadline of its own.
    pub(super) fn deadline(&self) -> Instant {
        self.started + self.pipeline.gate().config().query_timeout
    }

    /// Takes every step on this thread. `None` means that the page was not wanted any more once it was ready.
    pub(super) fn blocking_finish(
        mut self,
        io: Blocking,
        is_wanted: impl Fn() -> bool,
    ) -> Option<ReadOutcome> {
        loop {
            let ending = match self.reserve(io).and_then(|it| self.blocking_compute(io, it)) {
                Ok(_) if !is_wanted() => return None,
                Ok(computed) => self.commit(io, computed),
                Err(error) => Some(Err(error)),
            };
            if let Some(reply) = ending {
                return Some(self.record(reply));
            }
        }
    }

    fn blocking_compute(
        &self,
        io: Blocking,
        reservation: Reservation,
    ) -> Result<Computed, ReadError> {
        if reservation.is_ask() {
            let draft =
                self.pipeline.gate().results(io).ask(&reservation, self.request.seam, self.started);
            return Ok((reservation, Some(draft)));
        }
        if !reservation.is_query() {
            return Ok(compute(reservation, &Interrupt::default()));
        }
        let (sender, receiver) = mpsc::channel();
        let work = |interrupt: &Interrupt| compute(reservation, interrupt);
        let _running = threads::spawn_query(work, move |computed| drop(sender.send(computed)));
        let computed =
            receiver.recv_timeout(self.deadline().saturating_duration_since(Instant::now()));
        computed.map_err(|error| {
            assert!(error == RecvTimeoutError::Timeout, "a query panicked");
            self.timed_out()
        })
    }

    /// A read starts again only so often, because each time another reader has spent some of a
    /// finite allowance.
    pub(super) fn commit(&mut self, io: Blocking, (reservation, draft): Computed) -> Ending {
        let results = self.pipeline.gate().results(io);
        match draft {
            Some(Ok(draft)) => {
                results.commit_read(&reservation, draft, &mut self.event).transpose()
            }
            Some(Err(error)) => Some(Err(error)),
            None => Some(Err(self.timed_out())),
        }
    }

    pub(super) fn timed_out(&self) -> ReadError {
        ReadError::QueryTimeout(self.pipeline.gate().config().query_timeout)
    }

    pub(super) fn record(mut self, reply: Result<Reply, ReadError>) -> ReadOutcome {
        let receipt = self.write_receipt(reply.as_ref().map_or_else(ReadError::code, |_| "ok"));
        ReadOutcome { receipt, reply }
    }

    fn write_receipt(&mut self, outcome: &'static str) -> ReceiptId {
        self.is_recorded = true;
        let event = ContinuationEvent { outcome, ..std::mem::take(&mut self.event) };
        self.pipeline.gate().events().record(Event::Continuation(event))
    }
}

impl Drop for ReadGuard {
    fn drop(&mut self) {
        if !self.is_recorded {
            self.write_receipt("cancelled");
        }
    }
}
