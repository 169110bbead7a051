//! Finds the record of a project that was wired under another path.

use std::fs;
use std::path::{Path, PathBuf};

use crate::disk;
use crate::document::Document;
use crate::record::Record;

/// The record in `folder`, named with `prefix`, whose project is gone and whose entries are all in
/// `project`. Its paths are those of `project`.
pub(crate) fn find_record(folder: &Path, prefix: &str, project: &Path) -> Option<Record> {
    let files = fs::read_dir(folder).ok()?.flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
    files.filter_map(|file| relocated(file.path(), project)).find(matches_files)
}

fn relocated(file: PathBuf, project: &Path) -> Option<Record> {
    let record = Record::load(&file).ok()?;
    let old = record.project.filter(|old| !old.exists())?;
    let relocate =
        |path: PathBuf| path.strip_prefix(&old).map(|it| project.join(it)).unwrap_or(path);
    Some(Record {
        invocation: record.invocation,
        project: Some(project.to_owned()),
        settings: record.settings.into_iter().map(|(path, it)| (relocate(path), it)).collect(),
        owned: record.owned.into_iter().map(relocate).collect(),
        folders: record.folders.into_iter().map(relocate).collect(),
        former_file: Some(file),
    })
}

fn matches_files(record: &Record) -> bool {
    let has_entries = |path: &PathBuf| {
        let text = disk::read(path).ok().flatten();
        let document = text.and_then(|text| Document::parse(path, text).ok());
        document.is_some_and(|it| record.edits(path).iter().all(|edit| edit.is_in(it.value())))
    };
    record.settings.keys().all(has_entries) && record.owned.iter().all(|path| path.exists())
}
