//! Finds the transcripts under some paths, and reads them one after another.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::vec;

use walkdir::WalkDir;

use super::file::TranscriptFile;
use super::{Conversation, TranscriptStats};
use crate::error::ReplayError;

const EXTENSIONS: [&str; 3] = ["json", "jsonl", "ndjson"];

/// The conversations in some files and folders, in the order of the paths and then of names.
#[derive(Debug)]
pub struct Transcripts {
    /// The files to come, and the size of each.
    files: vec::IntoIter<(PathBuf, u64)>,
    open: Option<(TranscriptFile, u64)>,
    total_bytes: u64,
    finished_bytes: u64,
    stats: TranscriptStats,
}

impl Transcripts {
    /// Lists the files. One that several `paths` lead to is read once.
    pub fn find(paths: &[PathBuf]) -> Result<Self, ReplayError> {
        let (mut files, mut seen) = (Vec::new(), HashSet::new());
        for root in paths {
            for entry in WalkDir::new(root).sort_by_file_name() {
                let entry = entry.map_err(|error| {
                    let path = error.path().unwrap_or(root);
                    error.io_error().map_or_else(
                        || ReplayError::input(path, &error),
                        |cause| ReplayError::input(path, cause),
                    )
                })?;
                let (path, is_named) = (entry.path(), entry.depth() == 0);
                if path.is_dir() || !(is_named || has_transcript_name(path)) {
                    continue;
                }
                let fault = |cause| ReplayError::input(path, cause);
                let metadata = path.metadata().map_err(fault)?;
                if !metadata.is_file() {
                    return Err(ReplayError::input(path, "this is not a file or a folder"));
                }
                if seen.insert(path.canonicalize().map_err(fault)?) {
                    files.push((entry.into_path(), metadata.len()));
                }
            }
        }
        Ok(Self {
            total_bytes: files.iter().map(|(_, size)| size).sum(),
            files: files.into_iter(),
            open: None,
            finished_bytes: 0,
            stats: TranscriptStats::default(),
        })
    }

    pub fn total_bytes(&self) -> u64 {
        self.total_bytes
    }

    pub fn bytes_read(&self) -> u64 {
        self.finished_bytes + self.open.as_ref().map_or(0, |(file, _)| file.bytes_read)
    }

    pub fn into_stats(self) -> TranscriptStats {
        self.stats
    }

    fn next_conversation(&mut self) -> Result<Option<Conversation>, ReplayError> {
        loop {
            if let Some((mut file, size)) = self.open.take() {
                let next = file.next_conversation();
                if let Some(conversation) = next.map_err(|it| ReplayError::input(&file.path, it))? {
                    self.stats.count(&conversation);
                    self.open = Some((file, size));
                    return Ok(Some(conversation));
                }
                self.finished_bytes += size;
                if file.is_transcript {
                    self.stats.add_file(&file.skipped);
                } else {
                    self.stats.unknown_files.push(file.path.display().to_string());
                }
            }
            let Some((path, size)) = self.files.next() else { return Ok(None) };
            let file = TranscriptFile::open(&path).map_err(|it| ReplayError::input(&path, it))?;
            self.open = Some((file, size));
        }
    }
}

impl Iterator for Transcripts {
    type Item = Result<Conversation, ReplayError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_conversation().transpose()
    }
}

/// Claude Code keeps a `.meta.json` beside each sub-agent's transcript.
fn has_transcript_name(path: &Path) -> bool {
    let is_known =
        |found: &std::ffi::OsStr| EXTENSIONS.iter().any(|it| found.eq_ignore_ascii_case(it));
    path.extension().is_some_and(is_known) && !path.to_string_lossy().ends_with(".meta.json")
}
