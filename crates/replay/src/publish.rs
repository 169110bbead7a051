//! Writes a replay's files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::drift::Drift;
use crate::error::ReplayError;
use crate::html;
use crate::replay::Replay;
use crate::run::file_name;

impl Replay {
    /// Writes a file for each mode, and `report.html`, readable only by the owner, since the
    /// report holds results.
    /// All four files are synced to disk before any replaces an earlier file.
    pub fn publish(&self, dir: &Path, drift: Option<&[Drift]>) -> Result<(), ReplayError> {
        let at = |path: &Path| {
            let path = path.to_owned();
            move |cause| ReplayError::Output { path, cause }
        };
        let runs = [&self.off, &self.observe, &self.enforce].map(|run| {
            let json = serde_json::to_string_pretty(run).expect("a run has only string keys");
            (dir.join(file_name(run.mode)), json + "\n")
        });
        fs::create_dir_all(dir).map_err(at(dir))?;
        let files = runs.into_iter().chain([(dir.join("report.html"), html::report(self, drift))]);
        let staged =
            files.map(|(path, text)| Ok((stage(dir, &path, &text).map_err(at(&path))?, path)));
        for (file, path) in staged.collect::<Result<Vec<_>, ReplayError>>()? {
            file.persist(&path).map_err(|failed| at(&path)(failed.error))?;
        }
        Ok(())
    }
}

fn stage(dir: &Path, path: &Path, text: &str) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let mut file = NamedTempFile::new_in(dir)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file)
}
