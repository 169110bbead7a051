//! Checks a state directory by using it.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use weir_cut::{Hints, Query};
use weir_pipeline::{Blocking, Call, ContinueVia, Pipeline, ReadRequest, Reader, ResultMeta, Seam};
use weir_store::Store;

use crate::exit::Failure;
use crate::files::display_path;
use crate::settings::CommonArgs;

/// Enough lines to be cut under the embedded policy.
const LINES: usize = 2000;

/// Stores a result and reads its last line back. Returns the state directory.
pub(super) fn check(io: Blocking, state_dir: Option<PathBuf>) -> Result<PathBuf, Failure> {
    // The probe's receipts must not count in `weir stats`.
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    let receipts = Some(scratch.path().join("receipts.jsonl"));
    let common = CommonArgs { state_dir, receipts, ..CommonArgs::default() };
    let settings = common.settings("doctor".into())?;
    let path = settings.state_dir.path().to_owned();
    // The pipeline outlasts a broken store, so only the store itself can name the cause.
    let store = Store::embedded(settings.state_dir.clone(), settings.retention);
    store.maintain(store.now())?;

    let pipeline = Pipeline::new(settings, None, io);
    let guard = pipeline.blocking_admit(io, Call::new(Seam::Cli, "doctor", "doctor"));
    let mut buffer = guard.buffer();
    for line in 1..=LINES {
        buffer.blocking_write(io, format!("probe line {line}\n").as_bytes());
    }
    let continue_via = ContinueVia::Command(String::new());
    let meta = ResultMeta::new(continue_via.clone());
    // An overridden mode cuts nothing, and the check of the policy reports that.
    let Some(reply) = guard.blocking_finish_with(io, buffer, meta, Hints::default).reply else {
        return Ok(path);
    };

    let read = |token| {
        let query = Ok(Query { lines: Some(format!("{LINES}-{LINES}")), ..Query::default() });
        let reader = Reader::Local { named_policy: false };
        let request = ReadRequest { seam: Seam::Cli, reader, token, query, continue_via };
        pipeline.blocking_read(io, &request).reply.ok()
    };
    match reply.token.and_then(read) {
        Some(reply) if reply.page.body.contains(&format!("probe line {LINES}")) => Ok(path),
        _ => Err(anyhow!("cannot store a result in {} and read it", display_path(&path)).into()),
    }
}
