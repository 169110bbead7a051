//! The layout of the state directory.

use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::error::{StoreError, at};
use crate::results::ResultId;

/// A younger file may belong to a live process that has yet to lock it or to commit its row.
const ABANDONED_AFTER: Duration = Duration::from_mins(1);

const BREADCRUMB_LIFETIME: Duration = Duration::from_hours(30 * 24);

/// The directory that holds everything Weir keeps. It is created on first use, for its owner alone.
#[derive(Clone, Debug)]
pub struct StateDir(Arc<Path>);

impl StateDir {
    /// Names the directory without touching it.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into().into())
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Creates the directory if need be, and returns the path of `name` in it.
    pub fn prepare(&self, name: &str) -> Result<PathBuf, StoreError> {
        create_private(&self.0)?;
        Ok(self.0.join(name))
    }

    /// The contents of the file `name`, if there is one.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let path = self.0.join(name);
        match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            read => read.map(Some).map_err(at(&path)),
        }
    }

    /// The contents of the file `name`, which become `fresh` if there is none. Of several processes
    /// that race to create it, all get the winner's.
    pub fn read_or_create(&self, name: &str, fresh: &[u8]) -> Result<Vec<u8>, StoreError> {
        if let Some(contents) = self.read(name)? {
            return Ok(contents);
        }
        let path = self.prepare(name)?;
        let mut file = self.scratch_file()?;
        file.write_all(fresh).and_then(|()| file.as_file().sync_all()).map_err(at(&path))?;
        match file.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => {
                Err(at(&path)(lost.error))
            }
            _ => fs::read(&path).map_err(at(&path)),
        }
    }

    /// Gives the file `name` new contents, all at once and so that they outlast a power cut.
    pub(crate) fn replace(&self, name: &str, contents: &[u8]) -> Result<(), StoreError> {
        let path = self.0.join(name);
        let folder = path.parent().unwrap_or(&self.0);
        create_private(folder)?;
        let mut file = self.scratch_file()?;
        let write = || {
            file.write_all(contents)?;
            file.as_file().sync_all()?;
            file.persist(&path)?;
            File::open(folder)?.sync_all()
        };
        write().map_err(at(&path))
    }

    /// Fails unless a file of some size can be written.
    pub(crate) fn probe(&self) -> Result<(), StoreError> {
        let mut probe = self.scratch_file()?;
        probe.write_all(&vec![0; 64 * 1024]).map_err(at(&self.scratch()))
    }

    /// Removes old breadcrumbs, and what killed processes were spooling.
    pub(crate) fn sweep(&self, now: SystemTime) {
        let breadcrumbs = unclaimed_files(&self.breadcrumbs(), now - BREADCRUMB_LIFETIME);
        for path in unclaimed_files(&self.scratch(), now).chain(breadcrumbs) {
            let _ = fs::remove_file(path);
        }
    }

    /// A file that vanishes when dropped. Its lock tells upkeep that its writer is still alive.
    pub(crate) fn scratch_file(&self) -> Result<NamedTempFile, StoreError> {
        let folder = self.scratch();
        create_private(&folder)?;
        let file = NamedTempFile::new_in(&folder).map_err(at(&folder))?;
        file.as_file().lock().map_err(at(file.path()))?;
        Ok(file)
    }

    pub(crate) fn scratch(&self) -> PathBuf {
        self.0.join("spool")
    }

    pub(crate) fn breadcrumbs(&self) -> PathBuf {
        self.0.join("breadcrumbs")
    }

    pub(crate) fn cache(&self) -> PathBuf {
        self.0.join("cache")
    }

    pub(crate) fn payloads(&self) -> PathBuf {
        self.0.join("results")
    }

    pub(crate) fn payload(&self, id: ResultId) -> PathBuf {
        self.payloads().join(id.to_string())
    }
}

pub(crate) fn create_private(path: &Path) -> Result<(), StoreError> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(at(path))
}

/// The files in `folder` that are old, and that no process has locked.
pub(crate) fn unclaimed_files(
    folder: &Path,
    now: SystemTime,
) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |path| {
        File::open(path).is_ok_and(|file| {
            let modified = file.metadata().and_then(|metadata| metadata.modified());
            modified.is_ok_and(|time| time + ABANDONED_AFTER <= now) && file.try_lock().is_ok()
        })
    })
}
