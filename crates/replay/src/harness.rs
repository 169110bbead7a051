//! The real pipeline in a state directory of its own, with no network and nothing left behind.

use std::fs;
use std::sync::Arc;

use serde_json::Value;
use tempfile::TempDir;
use weir_cut::Query;
use weir_events::Destination;
use weir_gate::{GateConfig, Settings, Storage};
use weir_pipeline::{
    Blocking, Call, ContinueVia, Pipeline, ReadError, ReadRequest, Reader, Reply, ResultMeta, Seam,
    Verdict,
};
use weir_policy::{Mode, Policy};
use weir_store::{Retention, StateDir};
use weir_wire::Arguments;

use crate::corpus::MAX_BODY_BYTES;
use crate::error::ReplayError;

const RECEIPTS: &str = "receipts.jsonl";

/// What the store holds before it drops its oldest results. A replay reads only the latest.
const STORE_BYTES: u64 = 32 << 20;

pub(crate) struct Harness {
    pipeline: Pipeline,
    io: Blocking,
    dir: Arc<TempDir>,
    store_bytes: u64,
}

impl Harness {
    pub(crate) fn new(io: Blocking, policy: &Policy, mode: Mode) -> Result<Self, ReplayError> {
        let dir = TempDir::new().map_err(ReplayError::scratch)?;
        Ok(Self::in_dir(io, Arc::new(dir), policy, mode, STORE_BYTES))
    }

    /// Another pipeline on the same store and secret.
    pub(crate) fn sharing_store(&self, policy: &Policy, mode: Mode) -> Self {
        Self::in_dir(self.io, Arc::clone(&self.dir), policy, mode, self.store_bytes)
    }

    /// Raises the store's limit, if a result of `bytes` would not fit under it.
    pub(crate) fn make_room(&mut self, bytes: u64) {
        if bytes * 2 > self.store_bytes {
            let (gate, dir) = (self.pipeline.gate(), Arc::clone(&self.dir));
            *self = Self::in_dir(self.io, dir, gate.policy(), gate.mode(), bytes * 2);
        }
    }

    fn in_dir(
        io: Blocking,
        dir: Arc<TempDir>,
        policy: &Policy,
        mode: Mode,
        store_bytes: u64,
    ) -> Self {
        let config = GateConfig::new(policy.clone(), "replay".to_owned(), MAX_BODY_BYTES);
        let settings = Settings {
            config: GateConfig { mode: Some(mode), ..config },
            state_dir: StateDir::new(dir.path()),
            retention: Retention { bytes: store_bytes, ..Retention::default() },
            storage: Storage::Embedded(None),
            receipts: Destination::File(dir.path().join(RECEIPTS), u64::MAX),
        };
        Self { pipeline: Pipeline::new(settings, None, io), io, dir, store_bytes }
    }

    /// Takes `call` through every phase. `tool` gets the arguments as lowered, and returns the result.
    pub(crate) fn call<R: AsRef<[u8]>>(
        &self,
        call: Call,
        mut arguments: Arguments,
        meta: ResultMeta,
        tool: impl FnOnce(Arguments) -> R,
    ) -> Verdict {
        let mut guard = self.pipeline.blocking_admit(self.io, call);
        guard.lower(&mut arguments, |_| true);
        let mut buffer = guard.buffer();
        buffer.read_from(self.io, tool(arguments).as_ref()).expect("reading a slice cannot fail");
        guard.blocking_finish(self.io, buffer, meta)
    }

    pub(crate) fn read(&self, seam: Seam, token: &str) -> Result<Reply, ReadError> {
        self.query(seam, token, Query::default())
    }

    pub(crate) fn query(&self, seam: Seam, token: &str, query: Query) -> Result<Reply, ReadError> {
        let (reader, query) = (Reader::Client { caller: None }, Ok(query));
        let (token, continue_via) = (token.to_owned(), continue_via(seam));
        self.pipeline
            .blocking_read(self.io, &ReadRequest { seam, reader, token, query, continue_via })
            .reply
    }

    /// The receipts since the last call, without the fields that differ from run to run.
    pub(crate) fn take_receipts(&self) -> Result<Vec<Value>, ReplayError> {
        let path = self.dir.path().join(RECEIPTS);
        self.pipeline.gate().events().flush();
        let lines = fs::read_to_string(&path).map_err(ReplayError::scratch)?;
        fs::remove_file(path).map_err(ReplayError::scratch)?;
        lines
            .lines()
            .map(|line| {
                serde_json::from_str(line).map(without_varying_fields).map_err(ReplayError::scratch)
            })
            .collect()
    }
}

/// What a notice usually says at `seam`.
pub(crate) fn continue_via(seam: Seam) -> ContinueVia {
    match seam {
        Seam::Http => ContinueVia::Http(String::new()),
        Seam::Mcp => ContinueVia::Tool(weir_wire::mcp::READ_MORE.to_owned()),
        Seam::Provider | Seam::Cli | Seam::Hook => ContinueVia::Command(String::new()),
    }
}

fn without_varying_fields(mut receipt: Value) -> Value {
    if let Some(fields) = receipt.as_object_mut() {
        fields.retain(|name, _| !matches!(&**name, "id" | "time" | "upstream_ms" | "overhead_ms"));
    }
    if let Some(continuation) = receipt.get_mut("continuation").and_then(Value::as_object_mut) {
        continuation.remove("result");
    }
    receipt
}
