//! Writes a replay's files.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use tempfile::NamedTempFile;
use weir_policy::Mode;

use crate::error::ReplayError;
use crate::html;
use crate::mode_run::RunRows;
use crate::replay::Replay;
use crate::run::{Run, file_name};
use crate::verdict::Verdict;

#[derive(Serialize)]
struct RunFile<'a> {
    #[serde(flatten)]
    run: &'a Run,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<&'a Verdict>,
    #[serde(flatten)]
    rows: &'a RunRows,
}

impl Replay {
    /// Writes a file for each mode, and `report.html`, readable only by the owner, since the
    /// report holds results.
    /// All four files are synced to disk before any replaces an earlier file.
    pub fn publish(&self, dir: &Path) -> Result<(), ReplayError> {
        let at = |path: &Path| {
            let path = path.to_owned();
            move |cause| ReplayError::Output { path, cause }
        };
        fs::create_dir_all(dir).map_err(at(dir))?;
        let mut staged = Vec::new();
        for (run, rows) in [&self.off, &self.observe, &self.enforce].into_iter().zip(&self.rows) {
            let path = dir.join(file_name(run.mode));
            let verdict = (run.mode == Mode::Enforce).then_some(&self.verdict);
            let file = stage(dir, &path, |file| {
                serde_json::to_writer_pretty(&mut *file, &RunFile { run, verdict, rows })?;
                writeln!(file)
            });
            staged.push((file.map_err(at(&path))?, path));
        }
        let path = dir.join("report.html");
        let file = stage(dir, &path, |file| file.write_all(html::report(self).as_bytes()));
        staged.push((file.map_err(at(&path))?, path));
        for (file, path) in staged {
            file.persist(&path).map_err(|failed| at(&path)(failed.error))?;
        }
        Ok(())
    }
}

fn stage(
    dir: &Path,
    path: &Path,
    write: impl FnOnce(&mut BufWriter<NamedTempFile>) -> io::Result<()>,
) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let mut writer = BufWriter::new(NamedTempFile::new_in(dir)?);
    write(&mut writer)?;
    let file = writer.into_inner()?;
    file.as_file().sync_all()?;
    Ok(file)
}
