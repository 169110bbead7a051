//! The file or stream that receipts are written to.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use weir_store::{StateDir, lock_within};

/// How long another process may hold the file's lock. It needs microseconds, unless it is stopped.
const LOCK_WAIT: Duration = Duration::from_millis(200);

const FILE_NAME: &str = "receipts.jsonl";

/// How many rotated files are kept. `.1` is the newest.
const ROTATIONS: u32 = 4;

#[derive(Clone, Debug)]
pub enum Destination {
    /// `receipts.jsonl` in the state directory, rotated at this size.
    StateDir(StateDir, u64),
    /// This file, rotated at this size.
    File(PathBuf, u64),
    Stdout,
    /// Standard error, where standard output carries results.
    Stderr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durability {
    Cached,
    Synced,
}

impl Destination {
    /// Fails if receipts could not be written here.
    pub fn check(&self) -> io::Result<()> {
        self.write(b"", Durability::Cached)
    }

    /// The files that may hold receipts, the oldest first. A stream has none.
    pub fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::StateDir(dir, _) => with_rotations(&dir.path().join(FILE_NAME)),
            Self::File(path, _) => with_rotations(path),
            Self::Stdout | Self::Stderr => Vec::new(),
        }
    }

    /// The receipts' file in a state directory, which is created if it is missing.
    pub fn file_in(dir: &StateDir) -> io::Result<PathBuf> {
        dir.prepare(FILE_NAME).map_err(io::Error::other)
    }

    pub(super) fn write(&self, lines: &[u8], durability: Durability) -> io::Result<()> {
        match self {
            Self::StateDir(dir, limit) => append(&Self::file_in(dir)?, lines, *limit, durability),
            Self::File(path, limit) => append(path, lines, *limit, durability),
            Self::Stdout => io::stdout().write_all(lines),
            Self::Stderr => io::stderr().write_all(lines),
        }
    }
}

/// Opens the file anew for each batch, and under a lock, because other processes may share it.
fn append(path: &Path, mut lines: &[u8], limit: u64, durability: Durability) -> io::Result<()> {
    loop {
        let mut file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
        if !file.metadata()?.is_file() {
            return file.write_all(lines);
        }
        if !lock_within(&file, LOCK_WAIT)? {
            // An append is safe without the lock. Only the rotation has to wait for a later batch.
            file.write_all(lines)?;
            return if durability == Durability::Synced { file.sync_data() } else { Ok(()) };
        }
        let size = file.metadata()?.len();
        if !is_at(&file, path)? {
            continue;
        }
        let (batch, rest) = lines.split_at(whole_lines_within(lines, limit.saturating_sub(size)));
        if size > 0 && size + batch.len() as u64 > limit && !batch.is_empty() {
            rotate(path)?;
            continue;
        }
        // A full disk must not leave half a line for the next batch to run into.
        file.write_all(batch).inspect_err(|_| drop(file.set_len(size)))?;
        if durability == Durability::Synced {
            file.sync_data()?;
        }
        if rest.is_empty() {
            return Ok(());
        }
        lines = rest;
    }
}

/// The length of the leading lines that fit in `room`, or else of the first.
fn whole_lines_within(lines: &[u8], room: u64) -> usize {
    let fitting = &lines[..lines.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
    let is_end = |&byte: &u8| byte == b'\n';
    let end = fitting.iter().rposition(is_end).or_else(|| lines.iter().position(is_end));
    end.map_or(lines.len(), |end| end + 1)
}

/// Whether `path` still names `file`, which another process may have rotated away.
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let opened = file.metadata()?.ino();
    Ok(fs::metadata(path).is_ok_and(|current| current.ino() == opened))
}

fn rotate(path: &Path) -> io::Result<()> {
    for number in (1..ROTATIONS).rev() {
        let _ = fs::rename(rotated(path, number), rotated(path, number + 1));
    }
    fs::rename(path, rotated(path, 1))
}

/// `path` after its rotations, the oldest first.
pub(crate) fn with_rotations(path: &Path) -> Vec<PathBuf> {
    (1..=ROTATIONS).rev().map(|number| rotated(path, number)).chain([path.to_owned()]).collect()
}

fn rotated(path: &Path, number: u32) -> PathBuf {
    path.with_added_extension(number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_that_is_never_released_loses_no_receipt() {
        let file = tempfile::NamedTempFile::new().unwrap();
        file.as_file().lock().unwrap();
        append(file.path(), b"one\n", 100, Durability::Cached).unwrap();
        assert_eq!(fs::read_to_string(file.path()).unwrap(), "one\n");
    }

    #[test]
    fn rotation_keeps_the_newest_files_and_whole_lines() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("receipts.jsonl");
        for number in 10..24 {
            append(&path, format!("{number}\n").as_bytes(), 6, Durability::Cached).unwrap();
        }
        let read = |name: &str| fs::read_to_string(dir.path().join(name)).unwrap();
        assert_eq!(read("receipts.jsonl"), "22\n23\n");
        assert_eq!(read("receipts.jsonl.1"), "20\n21\n");
        assert_eq!(read("receipts.jsonl.4"), "14\n15\n");
        assert_eq!(dir.path().read_dir().unwrap().count(), 5);
    }
}
