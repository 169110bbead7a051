//! The flag that keeps results for a replay.

use std::path::PathBuf;

use anyhow::Context;
use weir_pipeline::Capture;
use weir_settings::display_path;

use crate::exit::Failure;

#[derive(Clone, Debug, clap::Args)]
pub(crate) struct CaptureArgs {
    /// Keep a bounded sample of results in this folder, for `weir replay`
    #[arg(long, env = "WEIR_CAPTURE", value_name = "DIR")]
    capture: Option<PathBuf>,
}

impl CaptureArgs {
    pub(crate) fn open(&self) -> Result<Option<Capture>, Failure> {
        let open = |dir: &PathBuf| {
            Capture::open(dir.clone())
                .with_context(|| format!("cannot capture into {}", display_path(dir)))
        };
        self.capture.as_ref().map(open).transpose().map_err(Failure::usage)
    }
}
