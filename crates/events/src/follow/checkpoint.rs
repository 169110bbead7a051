//! The file beside the receipts that says which of them have been counted.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cursor::{Cursor, open_receipts};
use super::totals::Totals;
use crate::sinks::with_rotations;

/// The two are saved in one rename, so a crash cannot count a receipt twice.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Contents {
    cursor: Cursor,
    textfile: Totals,
}

/// The checkpoint, which is locked for as long as this exists.
#[derive(Debug)]
pub(super) struct Checkpoint {
    receipts: PathBuf,
    path: PathBuf,
    contents: Contents,
    saved: Cursor,
    _lock: File,
}

impl Checkpoint {
    pub(super) fn lock(receipts: &Path) -> io::Result<Self> {
        let lock = open_lock(receipts)?;
        lock.lock()?;
        Self::load(receipts, lock)
    }

    /// Returns `None` while another process has the checkpoint.
    pub(super) fn try_lock(receipts: &Path) -> io::Result<Option<Self>> {
        let lock = open_lock(receipts)?;
        weir_store::try_lock(&lock)?.then(|| Self::load(receipts, lock)).transpose()
    }

    fn load(receipts: &Path, lock: File) -> io::Result<Self> {
        let path = receipts.with_added_extension("counted");
        let contents = match fs::read(&path) {
            Ok(json) => serde_json::from_slice(&json).map_err(|error| {
                at(&path, io::Error::other(format!("{error}; delete the file to count afresh")))
            })?,
            Err(error) if error.kind() == ErrorKind::NotFound => Contents::default(),
            Err(error) => return Err(at(&path, error)),
        };
        let saved = contents.cursor.clone();
        Ok(Self { receipts: receipts.to_owned(), path, contents, saved, _lock: lock })
    }

    /// The textfile's totals.
    pub(super) fn totals(&mut self) -> &mut Totals {
        &mut self.contents.textfile
    }

    /// As [`Cursor::read`].
    pub(super) fn read(&mut self, budget: u64, each: impl FnMut(&[u8])) -> io::Result<bool> {
        // Reading a pipe would block, or take receipts from their reader.
        if fs::metadata(&self.receipts).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(at(&self.receipts, io::Error::other("not a regular file")));
        }
        let paths = with_rotations(&self.receipts);
        let opened = open_receipts(&paths).map_err(|file| at(file.path, file.cause))?;
        let mut files: Vec<_> = opened.into_iter().map(|(_, file)| file).collect();
        self.contents.cursor.read(&mut files, budget, each).map_err(|it| at(&self.receipts, it))
    }

    /// Writes nothing if nothing was read.
    pub(super) fn save(&mut self) -> io::Result<()> {
        if self.contents.cursor == self.saved {
            return Ok(());
        }
        let draft = self.path.with_added_extension("new");
        let mut file = create(&draft)?;
        file.write_all(&serde_json::to_vec(&self.contents)?)
            .and_then(|()| file.sync_data())
            .and_then(|()| fs::rename(&draft, &self.path))
            .map_err(|error| at(&self.path, error))?;
        self.saved.clone_from(&self.contents.cursor);
        Ok(())
    }
}

fn open_lock(receipts: &Path) -> io::Result<File> {
    create(&receipts.with_added_extension("counted.lock"))
}

fn create(path: &Path) -> io::Result<File> {
    let opened = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path);
    opened.map_err(|error| at(path, error))
}

#[expect(clippy::needless_pass_by_value, reason = "the result replaces the error")]
fn at(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.to_string_lossy().escape_debug()))
}
