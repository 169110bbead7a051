//! A sub-agent's place at the provider, from the queue to its release.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use weir_gate::{Gate, ModelCall, SessionError};
use weir_policy::Mode;
use weir_session::{LEASE, SlotDecision, SlotRequest, TokenUse};
use weir_store::SessionKey;
use weir_wire::provider::OutputLimit;

use super::refusal::ProviderError;
use crate::app::App;
use crate::off_thread;

/// How often a waiting request looks for a slot that another process has freed.
const POLL: Duration = Duration::from_millis(250);

/// A slot or a place in the queue. However it is dropped, it is freed.
pub(super) struct Slot {
    held: Option<Held>,
    tasks: TaskTracker,
    heartbeat: Option<AbortOnDropHandle<()>>,
}

#[derive(Clone)]
struct Held {
    gate: Arc<Gate>,
    session: SessionKey,
    id: u64,
    moved: Arc<Notify>,
}

/// What the policy makes of a request.
#[derive(Default)]
pub(super) struct Leave {
    pub(super) slot: Option<Slot>,
    pub(super) limit: Option<u64>,
    pub(super) model: Option<String>,
}

/// Waits for a slot, if `call` is a sub-agent's turn.
pub(super) async fn admit(
    app: &App,
    call: &ModelCall,
    output: OutputLimit,
) -> Result<Leave, ProviderError> {
    let is_child =
        call.speaker.agent.is_some() && !call.speaker.auxiliary && app.gate.mode() != Mode::Off;
    let Some(session) = call.session_key().filter(|_| is_child) else {
        return Ok(Leave::default());
    };
    let ask = SlotRequest {
        id: rand::random(),
        speaker: call.speaker.clone(),
        output,
        input: call.estimated_input(),
    };
    let held = Held {
        gate: Arc::clone(&app.gate),
        session,
        id: ask.id,
        moved: Arc::clone(&app.queue_moved),
    };
    let mut slot = Slot { held: Some(held.clone()), tasks: app.tasks.clone(), heartbeat: None };

    loop {
        let moved = app.queue_moved.notified();
        let (asking, ask) = (held.clone(), ask.clone());
        // The slot goes along, so that a hang-up cannot release it before it is taken.
        let answer;
        (answer, slot) =
            off_thread(move || (asking.gate.request_slot(&asking.session, &ask), slot)).await;
        match answer {
            Ok(SlotDecision::Wait) => drop(tokio::time::timeout(POLL, moved).await),
            Ok(SlotDecision::Go { limit, model }) => {
                app.queue_moved.notify_waiters();
                slot.heartbeat = Some(AbortOnDropHandle::new(tokio::spawn(held.renew_for_ever())));
                return Ok(Leave { slot: Some(slot), limit, model });
            }
            Err(SessionError::Refusal(stop)) => return Err(ProviderError::Stopped(stop)),
            Err(SessionError::Store(error)) => {
                tracing::error!(%error, "cannot admit a sub-agent");
                let must_hold =
                    app.gate.mode() == Mode::Enforce && app.gate.policy().delegation().is_some();
                return if must_hold {
                    Err(ProviderError::FormsUnavailable)
                } else {
                    Ok(Leave::default())
                };
            }
        }
    }
}

impl Held {
    async fn renew_for_ever(self) {
        loop {
            tokio::time::sleep(LEASE / 4).await;
            let held = self.clone();
            off_thread(move || held.gate.renew_slot(&held.session, held.id)).await;
        }
    }

    fn release(self, used: Option<TokenUse>) {
        self.gate.release_slot(&self.session, self.id, used);
        self.moved.notify_waiters();
    }
}

impl Slot {
    /// Charges what was `used`. A turn that goes on in the background is charged all that it reserved.
    /// Waits for the disk.
    pub(super) fn release(mut self, used: Option<TokenUse>) {
        if let Some(held) = self.held.take() {
            held.release(used);
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some((held, runtime)) =
            self.held.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            self.tasks.spawn_blocking_on(move || held.release(Some(TokenUse::default())), &runtime);
        }
    }
}
