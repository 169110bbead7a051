//! The real gate in a state directory of its own, with no network and nothing left behind.

use std::fs;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use weir_cut::{ContinueVia, Query};
use weir_gate::{
    About, Call, Destination, Gate, Read, ReadError, Reader, Regime, Reply, Seam, Settings,
    Storage, Ticket, Verdict,
};
use weir_policy::{Mode, Policy};
use weir_store::{Retention, StateDir};
use weir_wire::Arguments;

use crate::corpus::LARGEST_BODY;
use crate::error::ReplayError;

const RECEIPTS: &str = "receipts.jsonl";

pub(crate) struct Rig {
    gate: Arc<Gate>,
    dir: Arc<TempDir>,
}

impl Rig {
    pub(crate) fn new(policy: &Policy, mode: Mode) -> Result<Self, ReplayError> {
        Ok(Self::within(Arc::new(TempDir::new().map_err(ReplayError::scratch)?), policy, mode))
    }

    /// Another gate on the same store and secret.
    pub(crate) fn beside(&self, policy: &Policy, mode: Mode) -> Self {
        Self::within(Arc::clone(&self.dir), policy, mode)
    }

    fn within(dir: Arc<TempDir>, policy: &Policy, mode: Mode) -> Self {
        let regime = Regime::new(policy.clone(), "replay".to_owned(), LARGEST_BODY);
        let gate = Gate::new(Settings {
            regime: Regime { mode: Some(mode), ..regime },
            state_dir: StateDir::new(dir.path()),
            retention: Retention::default(),
            storage: Storage::Embedded(None),
            receipts: Destination::File(dir.path().join(RECEIPTS), u64::MAX),
            capture: None,
        });
        Self { gate, dir }
    }

    /// Admits `call`, and leaves its `arguments` as the tool would get them.
    pub(crate) fn admit(&self, call: Call, arguments: &mut Arguments) -> Ticket {
        let mut ticket = self.gate.admit(call);
        ticket.lower(arguments, |_| true);
        ticket
    }

    pub(crate) fn read(&self, seam: Seam, token: &str) -> Result<Reply, ReadError> {
        let (reader, query) = (Reader::Client { caller: None }, Ok(Query::default()));
        self.gate.read(&Read { seam, reader, token, query, continue_via: continue_via(seam) }).reply
    }

    /// The receipts since the last call, without the fields that differ from run to run.
    pub(crate) fn take_receipts(&self) -> Result<Vec<Value>, ReplayError> {
        let path = self.dir.path().join(RECEIPTS);
        self.gate.flush();
        let lines = fs::read_to_string(&path).map_err(ReplayError::scratch)?;
        fs::remove_file(path).map_err(ReplayError::scratch)?;
        lines
            .lines()
            .map(|line| serde_json::from_str(line).map(steady).map_err(ReplayError::scratch))
            .collect()
    }
}

pub(crate) fn judge(ticket: Ticket, body: &[u8], about: About) -> Verdict {
    let mut intake = ticket.intake();
    intake.read_from(body).expect("reading a slice cannot fail");
    ticket.judge(intake, about)
}

/// What a notice usually says at `seam`.
pub(crate) fn continue_via(seam: Seam) -> ContinueVia {
    match seam {
        Seam::Http => ContinueVia::Http(String::new()),
        Seam::Mcp => ContinueVia::Tool(weir_wire::mcp::READ_MORE.to_owned()),
        Seam::Provider | Seam::Cli => ContinueVia::Command(String::new()),
    }
}

fn steady(mut receipt: Value) -> Value {
    if let Some(fields) = receipt.as_object_mut() {
        fields.retain(|name, _| !matches!(&**name, "id" | "time" | "upstream_ms" | "overhead_ms"));
    }
    if let Some(continuation) = receipt.get_mut("continuation").and_then(Value::as_object_mut) {
        continuation.remove("result");
    }
    receipt
}
