//! Serves a later page: reserve, compute, commit, record.
//!
//! A plain page is cut where it is reserved. A query is computed on a thread of its own, within a
//! deadline that counts its waits too. The store is never called from that thread, since a thread of
//! low priority must not hold a lock that others need. An `ask` waits for its model on a thread that is
//! neither of those, nor one of the blocking pool's.

mod guard;

use std::thread;
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::timeout_at;
use weir_cut::Interrupt;
use weir_gate::{Blocking, ExtractionError, ReadError, ReadRequest, Reservation};
use weir_store::ResultId;

pub use self::guard::ReadOutcome;
use self::guard::{ReadGuard, compute};
use crate::pipeline::Pipeline;
use crate::query_pool::Permit;
use crate::threads;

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
    work: Work,
}

/// A query that has to wait keeps no reservation, which would hold the payload and grow stale.
#[derive(Debug)]
enum Work {
    Compute { result: ResultId, ready: Option<Box<(Reservation, Permit)>> },
    Ask { timeout: Duration },
}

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
                    let work = self.work_for(reservation);
                    return ReadProgress::Query(Box::new(PendingQuery { read, work }));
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
        ReadGuard::new(self, request.clone())
            .blocking_finish(io, || true)
            .expect("the caller is waiting")
    }

    fn work_for(&self, reservation: Reservation) -> Work {
        if reservation.is_ask() {
            return Work::Ask {
                timeout: reservation.ask_timeout().unwrap_or(self.gate().config().query_timeout),
            };
        }
        let result = reservation.result();
        let ready =
            self.shared.queries.quick.try_enter(result).map(|it| Box::new((reservation, it)));
        Work::Compute { result, ready }
    }
}

impl PendingQuery {
    pub async fn finish(self) -> ReadOutcome {
        match self.work {
            Work::Compute { result, ready } => {
                Self::compute(self.read, result, ready.map(|it| *it)).await
            }
            Work::Ask { timeout } => Self::ask(self.read, timeout).await,
        }
    }

    /// If the caller leaves, the model's answer is still stored and accounted for, but no page is charged.
    async fn ask(read: ReadGuard, timeout: Duration) -> ReadOutcome {
        let pipeline = read.pipeline.clone();
        let Some(permit) =
            pipeline.shared.extraction_limits.enter_ask(read.started + timeout).await
        else {
            return read.record(Err(ReadError::ExtractionFailed(ExtractionError::Busy)));
        };
        let ((sender, outcome), task) = (oneshot::channel(), pipeline.tasks().token());
        thread::spawn(move || {
            let _held = (permit, task);
            if let Some(outcome) = read.blocking_finish(threads::token(), || !sender.is_closed()) {
                let _ = sender.send(outcome);
            }
        });
        outcome.await.expect("an ask panicked")
    }

    async fn compute(
        mut read: ReadGuard,
        result: ResultId,
        mut ready: Option<(Reservation, Permit)>,
    ) -> ReadOutcome {
        let (pipeline, deadline) = (read.pipeline.clone(), read.deadline().into());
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
