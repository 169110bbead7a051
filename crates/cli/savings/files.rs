//! Opens the receipts' file and its rotations.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use weir_events::{UnreadableFile, open_receipts};
use weir_settings::display_path;

/// As [`open_receipts`], with an error for a user.
pub(crate) fn open_all(paths: &[PathBuf]) -> anyhow::Result<Vec<(&PathBuf, BufReader<File>)>> {
    open_receipts(paths).map_err(|UnreadableFile { path, cause }| {
        anyhow::Error::new(cause).context(format!("cannot read {}", display_path(path)))
    })
}
