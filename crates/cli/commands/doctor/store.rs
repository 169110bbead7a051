//! Checks a state directory by using it, and a shared store by asking it.

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use weir_cut::{Hints, Query};
use weir_pipeline::{Blocking, Call, ContinueVia, Pipeline, ReadRequest, Reader, ResultMeta, Seam};
use weir_settings::display_path;
use weir_store::Store;

use crate::commands::store::{Inspected, LimitArgs};
use crate::exit::Failure;
use crate::settings::CommonArgs;

/// Enough lines to be cut under the embedded policy.
const LINES: usize = 2000;

/// A state directory that works.
pub(super) struct Checked {
    pub(super) path: PathBuf,
    pub(super) warnings: Vec<String>,
}

/// Stores a result and reads its last line back.
pub(super) fn check(io: Blocking, state_dir: Option<PathBuf>) -> Result<Checked, Failure> {
    // The probe's receipts must not count in `weir stats`.
    let scratch = tempfile::tempdir().context("cannot make a temporary directory")?;
    let receipts = Some(scratch.path().join("receipts.jsonl"));
    let common = CommonArgs { state_dir, receipts, ..CommonArgs::default() };
    let settings = common.settings("doctor".into())?;
    let path = settings.state_dir.path().to_owned();
    // The pipeline outlasts a broken store, so only the store itself can name the cause.
    let store = Store::embedded(settings.state_dir.clone(), settings.retention);
    store.maintain(store.now())?;
    let warnings = store.stats(store.now())?.warnings();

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
        return Ok(Checked { path, warnings });
    };

    let read = |token| {
        let query = Ok(Query { lines: Some(format!("{LINES}-{LINES}")), ..Query::default() });
        let reader = Reader::Local { named_policy: false };
        let request = ReadRequest { seam: Seam::Cli, reader, token, query, continue_via };
        pipeline.blocking_read(io, &request).reply.ok()
    };
    match reply.token.and_then(read) {
        Some(reply) if reply.page.body.contains(&format!("probe line {LINES}")) => {
            Ok(Checked { path, warnings })
        }
        _ => Err(anyhow!("cannot store a result in {} and read it", display_path(&path)).into()),
    }
}

/// The warnings of the shared store that `common` names.
pub(super) fn check_shared(io: Blocking, common: &CommonArgs) -> Result<Vec<String>, Failure> {
    Ok(Inspected::open(io, common, LimitArgs::default())?.report()?.warnings)
}
