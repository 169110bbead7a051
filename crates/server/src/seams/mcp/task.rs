//! A call that a server has turned into a task, whose result a client may fetch many times.

use std::sync::atomic::{AtomicBool, Ordering};

use weir_pipeline::{Admission, CallGuard, ReceiptId};

#[derive(Debug)]
pub(super) struct Task {
    pub(super) admission: Admission,
    /// The receipt of the call that began the task.
    pub(super) origin: ReceiptId,
    is_charged: AtomicBool,
}

impl Task {
    pub(super) fn begun_by(call: &CallGuard) -> Self {
        Self { admission: call.admission(), origin: call.receipt(), is_charged: false.into() }
    }

    /// Has `guard` pay for the tool, unless an earlier copy of the result did.
    pub(super) fn charge_once(&self, guard: &mut CallGuard) {
        if self.is_charged.swap(true, Ordering::Relaxed) {
            guard.waive_price();
        }
    }
}
