//! The handle that seams hold.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio_util::task::TaskTracker;
use weir_gate::{Blocking, Control, Gate, Settings};
use weir_store::SessionKey;

use crate::barrier::UsageBarrier;
use crate::behavior::Behavior;
use crate::capture::Capture;
use crate::extraction_limits::ExtractionLimits;
use crate::query_pool::QueryPool;
use crate::recent_forms::RecentForms;
use crate::slot_queue::{Queue, Queues};
use crate::threads;

/// The pipeline under one policy and one mode. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Pipeline {
    gate: Arc<Gate>,
    pub(crate) shared: Arc<Shared>,
}

/// The state that outlasts a change of policy or mode.
#[derive(Debug)]
pub(crate) struct Shared {
    control: Control,
    tasks: TaskTracker,
    pub(crate) extraction_limits: ExtractionLimits,
    pub(crate) capture: Option<Capture>,
    pub(crate) barrier: Arc<UsageBarrier>,
    pub(crate) queries: QueryPool,
    pub(crate) recent_forms: RecentForms,
    queues: Arc<Queues>,
    turns: TaskTracker,
}

impl Pipeline {
    pub fn new(settings: Settings, capture: Option<Capture>, io: Blocking) -> Self {
        let control = Control::new(Gate::new(settings, io));
        let (gate, (tasks, barrier, recent_forms, queues, turns)) =
            (control.current(), Default::default());
        Self {
            gate,
            shared: Arc::new(Shared {
                control,
                tasks,
                extraction_limits: ExtractionLimits::default(),
                capture,
                queries: QueryPool::default(),
                barrier,
                recent_forms,
                queues,
                turns,
            }),
        }
    }

    /// The pipeline under the policy and the mode that are in force now.
    #[must_use]
    pub fn latest(&self) -> Self {
        Self { gate: self.control().current(), shared: Arc::clone(&self.shared) }
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub fn control(&self) -> &Control {
        &self.shared.control
    }

    pub fn behavior(&self) -> Behavior {
        self.gate.mode().into()
    }

    /// Whether a result may have to wait for a model's answer.
    pub fn asks_unprompted(&self) -> bool {
        self.gate.offers_ask() && self.gate.policy().extracts_unprompted()
    }

    /// The work that a shutdown has to wait for.
    pub fn tasks(&self) -> &TaskTracker {
        &self.shared.tasks
    }

    /// The turns whose usage or slot has yet to be settled with the store.
    pub fn turns(&self) -> &TaskTracker {
        &self.shared.turns
    }

    /// Runs `work` on the blocking pool.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self, Blocking) -> T + Send + 'static,
    ) -> T {
        self.run_sized(0, work).await
    }

    /// As [`Self::run`], for work whose time and memory grow with its size in `bytes`.
    pub async fn run_sized<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce(&Self, Blocking) -> T + Send + 'static,
    ) -> T {
        let pipeline = self.clone();
        threads::run_sized(bytes, move |io| work(&pipeline, io)).await
    }

    /// The queue of the session's sub-agents under this gate.
    pub(crate) fn queue(&self, session: SessionKey) -> Arc<Queue> {
        self.shared.queues.of(&self.gate, session, self.turns())
    }

    /// Blocks until the session's finished turns have been accounted for.
    pub fn wait_for_usage(&self, _: Blocking, session: &SessionKey) {
        self.shared.barrier.wait(session);
    }

    /// Runs `work` soon, for a `Drop` that may be on an async thread.
    pub(crate) fn defer(&self, work: impl FnOnce(&Self, Blocking) + Send + 'static) {
        // A runtime that is shutting down drops new tasks unrun, so the work is tied to a drop.
        let job = scopeguard::guard(self.clone(), |pipeline| work(&pipeline, threads::token()));
        if let Ok(runtime) = Handle::try_current() {
            self.tasks().spawn_blocking_on(|| drop(job), &runtime);
        }
    }
}
