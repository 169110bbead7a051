//! A sub-agent's slot at the provider, from the queue to its release.

use std::sync::Arc;

use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use weir_gate::{ModelCall, SessionError, Slot};
use weir_session::{Decided, SlotDecision, SlotRequest, TokenUse};
use weir_wire::provider::OutputLimit;

use crate::pipeline::Pipeline;
use crate::slot_queue::{Queue, RENEW_INTERVAL};
use crate::threads;

/// Permission for a turn to go ahead, with the output limit and the model that it must be given.
#[derive(Debug, Default)]
pub struct SlotGrant {
    pub slot: Option<SlotGuard>,
    pub limit: Option<u64>,
    pub model: Option<String>,
}

/// A slot or a place in the queue, which is freed however the guard is dropped.
#[derive(Debug)]
pub struct SlotGuard {
    lease: Option<Lease>,
    heartbeat: Option<AbortOnDropHandle<()>>,
}

#[derive(Clone, Debug)]
struct Lease {
    pipeline: Pipeline,
    queue: Arc<Queue>,
    id: u64,
}

impl Pipeline {
    /// Waits for a slot, if `call` is a sub-agent's turn.
    pub async fn acquire_slot(
        &self,
        call: &ModelCall,
        output: OutputLimit,
    ) -> Result<SlotGrant, SessionError> {
        let is_child = call.agent.agent.is_some() && !call.agent.auxiliary;
        let Some(session) =
            call.session_key().filter(|_| is_child && self.behavior().applies_policy)
        else {
            return Ok(SlotGrant::default());
        };
        let (id, input) = (rand::random(), call.estimated_input_tokens());
        let request = SlotRequest { id, agent_ref: call.agent.clone(), output, input };
        let lease = Lease { pipeline: self.clone(), queue: self.queue(session), id };
        let mut guard = SlotGuard { lease: Some(lease.clone()), heartbeat: None };
        loop {
            let (queue, request) = (Arc::clone(&lease.queue), request.clone());
            let (sender, decided) = oneshot::channel();
            // The guard goes along, so that a hang-up cannot release the slot before it is taken.
            let mut decision;
            (decision, guard) =
                threads::run(move |io| (queue.request(io, request, sender), guard)).await;
            if matches!(decision, Ok(SlotDecision::Wait)) {
                lease.queue.watch();
                decision = decided.await.unwrap_or(Ok(SlotDecision::Wait)).map_err(Into::into);
            }
            match decision {
                Ok(SlotDecision::Wait) => {}
                Ok(SlotDecision::Granted { limit, model }) => {
                    guard.heartbeat =
                        Some(AbortOnDropHandle::new(tokio::spawn(lease.keep_alive())));
                    return Ok(SlotGrant { slot: Some(guard), limit, model });
                }
                Err(SessionError::Store(error)) => {
                    tracing::error!(%error, "cannot admit a sub-agent");
                    let has_limits = self.gate().policy().delegation().is_some();
                    let must_refuse = has_limits && self.behavior().fails_closed;
                    return if must_refuse { Err(error.into()) } else { Ok(SlotGrant::default()) };
                }
                Err(refusal) => return Err(refusal),
            }
        }
    }
}

impl Lease {
    async fn keep_alive(self) {
        let (pipeline, id) = (&self.pipeline, self.id);
        loop {
            tokio::time::sleep(RENEW_INTERVAL).await;
            let session = self.queue.session.clone();
            pipeline.run(move |it, io| it.gate().sessions(io).renew_slot(&session, id)).await;
        }
    }
}

impl SlotGuard {
    /// Has `release` free the slot, and wakes the requests that it decided.
    pub(super) fn hand_on(mut self, release: impl FnOnce(Slot<'_>) -> Vec<Decided>) {
        if let Some(Lease { queue, id, .. }) = self.lease.take() {
            queue.hand_on(id, release);
        }
    }
}

impl Drop for SlotGuard {
    fn drop(&mut self) {
        let Some(Lease { pipeline, queue, id }) = self.lease.take() else { return };
        pipeline.defer(move |pipeline, io| {
            let (sessions, unused) = (pipeline.gate().sessions(io), Some(TokenUse::default()));
            queue.hand_on(id, |slot| sessions.release_slot(&queue.session, slot, unused));
        });
    }
}
