//! A sub-agent's slot at the provider, from the queue to its release.

use std::time::Duration;

use tokio_util::task::AbortOnDropHandle;
use weir_gate::{Blocking, ModelCall, SessionError};
use weir_session::{LEASE, SlotDecision, SlotRequest, TokenUse};
use weir_store::SessionKey;
use weir_wire::provider::OutputLimit;

use crate::pipeline::Pipeline;

/// How often a waiting request looks for a slot that another process has freed.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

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
    session: SessionKey,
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
        let lease = Lease { pipeline: self.clone(), session, id };
        let mut guard = SlotGuard { lease: Some(lease.clone()), heartbeat: None };
        loop {
            let moved = self.shared.queue_moved.notified();
            let (session, request) = (lease.session.clone(), request.clone());
            // The guard goes along, so that a hang-up cannot release the slot before it is taken.
            let asking = self.run(move |pipeline, io| {
                (pipeline.gate().sessions(io).request_slot(&session, &request), guard)
            });
            let decision;
            (decision, guard) = asking.await;
            match decision {
                Ok(SlotDecision::Wait) => drop(tokio::time::timeout(POLL_INTERVAL, moved).await),
                Ok(SlotDecision::Granted { limit, model }) => {
                    self.shared.queue_moved.notify_waiters();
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
        loop {
            tokio::time::sleep(LEASE / 4).await;
            let (session, id) = (self.session.clone(), self.id);
            self.pipeline.run(move |it, io| it.gate().sessions(io).renew_slot(&session, id)).await;
        }
    }

    fn release(self, io: Blocking, used: Option<TokenUse>) {
        self.pipeline.gate().sessions(io).release_slot(&self.session, self.id, used);
        self.pipeline.shared.queue_moved.notify_waiters();
    }
}

impl SlotGuard {
    /// Charges what was `used`. A turn that goes on in the background is charged all that it reserved.
    pub(super) fn release(mut self, io: Blocking, used: Option<TokenUse>) {
        if let Some(lease) = self.lease.take() {
            lease.release(io, used);
        }
    }
}

impl Drop for SlotGuard {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            lease.pipeline.clone().defer(|_, io| lease.release(io, Some(TokenUse::default())));
        }
    }
}
