//! Serves a later page: reserve, compute, commit, record.
//!
//! A plain page is cut where it is reserved. A query is computed on a thread of its own, within a
//! deadline that counts its waits too. The store is never called from that thread, since a thread of
//! low priority must not hold a lock that others need.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use tokio::time::timeout_at;
use weir_cut::{Draft, Interrupt};
use weir_events::{ContinuationEvent, Event, ReceiptId};
use weir_gate::{Blocking, ReadError, ReadRequest, Reply, Reservation};
use weir_store::ResultId;

use crate::pipeline::Pipeline;
use crate::query_pool::Permit;
use crate::threads;

#[derive(Debug)]
pub struct ReadOutcome {
    pub receipt: ReceiptId,
    pub reply: Result<Reply, ReadError>,
}

/// A read, as far as it gets without running a query.
#[derive(Debug)]
pub enum ReadProgress {
    Done(Box<ReadOutcome>),
    Query(Box<PendingQuery>),
}

/// A query that the allowance has room for. Dropping it, or its future, cancels it at no cost.
#[derive(Debug)]
pub struct PendingQuery {
    read: ReadGuard,
    result: ResultId,
    /// A query that has to wait keeps no reservation, which would hold the payload and grow stale.
    ready: Option<(Reservation, Permit)>,
}

/// A read that owes its receipt.
#[derive(Debug)]
struct ReadGuard {
    pipeline: Pipeline,
    request: ReadRequest,
    deadline: Instant,
    event: ContinuationEvent,
    is_recorded: bool,
}

/// A reservation, and its page unless that was interrupted.
type Computed = (Reservation, Option<Result<Draft, ReadError>>);

/// How a read ends. `None` means that it starts again.
type Ending = Option<Result<Reply, ReadError>>;

impl Pipeline {
    /// Answers a token in any mode, so that a rollback strands no reader.
    pub async fn read(&self, request: ReadRequest) -> ReadOutcome {
        match self.run(move |pipeline, io| pipeline.begin_read(io, request)).await {
            ReadProgress::Done(outcome) => *outcome,
            ReadProgress::Query(query) => query.finish().await,
        }
    }

    /// Serves a plain page or a refusal at once, and leaves a query for the caller to await.
    pub fn begin_read(&self, io: Blocking, request: ReadRequest) -> ReadProgress {
        let mut read = ReadGuard::new(self, request);
        loop {
            let ending = match read.reserve(io) {
                Ok(reservation) if reservation.is_query() => {
                    let result = reservation.result();
                    let ready =
                        self.shared.queries.quick.try_enter(result).map(|it| (reservation, it));
                    return ReadProgress::Query(Box::new(PendingQuery { read, result, ready }));
                }
                Ok(reservation) => read.commit(io, compute(reservation, &Interrupt::default())),
                Err(error) => Some(Err(error)),
            };
            if let Some(reply) = ending {
                return ReadProgress::Done(Box::new(read.record(reply)));
            }
        }
    }

    /// For a command that reads one page at a time, and so has no use for the pool.
    pub fn blocking_read(&self, io: Blocking, request: &ReadRequest) -> ReadOutcome {
        let mut read = ReadGuard::new(self, request.clone());
        loop {
            let computed = read.reserve(io).and_then(|it| read.blocking_compute(it));
            if let Some(reply) =
                computed.map_or_else(|error| Some(Err(error)), |it| read.commit(io, it))
            {
                return read.record(reply);
            }
        }
    }
}

impl PendingQuery {
    pub async fn finish(self) -> ReadOutcome {
        let Self { mut read, result, mut ready } = self;
        let (pipeline, deadline) = (read.pipeline.clone(), read.deadline.into());
        let pool = &pipeline.shared.queries;
        let mut lane = &pool.quick;
        loop {
            let (reservation, permit) = if let Some(ready) = ready.take() {
                ready
            } else {
                let Ok(permit) = timeout_at(deadline, lane.enter(result)).await else { break };
                let reserved;
                (reserved, read) = threads::run(move |io| (read.reserve(io), read)).await;
                match reserved {
                    Ok(reservation) => (reservation, permit),
                    Err(error) => return read.record(Err(error)),
                }
            };
            let running = pool.run(permit, |interrupt| compute(reservation, interrupt));
            let Ok(computed) = timeout_at(deadline, running).await else { break };
            let Some(computed) = computed else {
                lane = &pool.slow;
                continue;
            };
            // A page that is charged gets its receipt in the same step, even if the caller has left.
            let commit = move |io| match read.commit(io, computed) {
                Some(reply) => Ok(read.record(reply)),
                None => Err(Box::new(read)),
            };
            match threads::run(commit).await {
                Ok(outcome) => return outcome,
                Err(overtaken) => read = *overtaken,
            }
        }
        let error = read.timed_out();
        read.record(Err(error))
    }
}

fn compute(reservation: Reservation, interrupt: &Interrupt) -> Computed {
    let draft = reservation.compute(interrupt);
    (reservation, draft)
}

impl ReadGuard {
    fn new(pipeline: &Pipeline, request: ReadRequest) -> Self {
        Self {
            pipeline: pipeline.clone(),
            deadline: Instant::now() + pipeline.gate().config().query_timeout,
            event: ContinuationEvent { seam: Some(request.seam), ..ContinuationEvent::default() },
            request,
            is_recorded: false,
        }
    }

    fn reserve(&mut self, io: Blocking) -> Result<Reservation, ReadError> {
        self.pipeline.gate().results(io).reserve(&self.request, &mut self.event)
    }

    fn blocking_compute(&self, reservation: Reservation) -> Result<Computed, ReadError> {
        if !reservation.is_query() {
            return Ok(compute(reservation, &Interrupt::default()));
        }
        let (sender, receiver) = mpsc::channel();
        let work = |interrupt: &Interrupt| compute(reservation, interrupt);
        let _running = threads::spawn_query(work, move |computed| drop(sender.send(computed)));
        let computed =
            receiver.recv_timeout(self.deadline.saturating_duration_since(Instant::now()));
        computed.map_err(|error| {
            assert!(error == RecvTimeoutError::Timeout, "a query panicked");
            self.timed_out()
        })
    }

    /// A read starts again only so often, because each time another reader has spent some of a
    /// finite allowance.
    fn commit(&mut self, io: Blocking, (reservation, draft): Computed) -> Ending {
        let results = self.pipeline.gate().results(io);
        match draft {
            Some(Ok(draft)) => {
                results.commit_read(&reservation, &draft, &mut self.event).transpose()
            }
            Some(Err(error)) => Some(Err(error)),
            None => Some(Err(self.timed_out())),
        }
    }

    fn timed_out(&self) -> ReadError {
        ReadError::QueryTimeout(self.pipeline.gate().config().query_timeout)
    }

    fn record(mut self, reply: Result<Reply, ReadError>) -> ReadOutcome {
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
