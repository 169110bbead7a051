//! The layout of the state directory.

use std::fs::{self, DirBuilder, DirEntry, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

use crate::error::{Result, file_error};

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

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Creates the directory if need be, and returns the path of `name` in it.
    pub fn prepare(&self, name: &str) -> Result<PathBuf> {
        create_private(&self.0)?;
        Ok(self.0.join(name))
    }

    /// The contents of the file `name`, if there is one.
    pub fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let path = self.0.join(name);
        match fs::read(&path) {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            read => read.map(Some).map_err(file_error(&path)),
        }
    }

    /// Reads the file `name`, first creating it with `fresh` if it is missing. Processes that race
    /// to create the file all read the winner's contents.
    pub fn read_or_create(&self, name: &str, fresh: &[u8]) -> Result<Vec<u8>> {
        if let Some(contents) = self.read(name)? {
            return Ok(contents);
        }
        let path = self.prepare(name)?;
        let mut file = self.scratch_file()?;
        file.write_all(fresh)
            .and_then(|()| file.as_file().sync_all())
            .map_err(file_error(&path))?;
        match file.persist_noclobber(&path) {
            Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => {
                Err(file_error(&path)(lost.error))
            }
            _ => fs::read(&path).map_err(file_error(&path)),
        }
    }

    /// Replaces the file `name` atomically, and durably enough to survive a power cut.
    pub fn replace(&self, name: &str, contents: &[u8]) -> Result<()> {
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
        write().map_err(file_error(&path))
    }

    /// Fails unless a file of some size can be written.
    pub(crate) fn probe(&self) -> Result<()> {
        let mut probe = self.scratch_file()?;
        probe.write_all(&vec![0; 64 * 1024]).map_err(file_error(&self.scratch()))
    }

    /// Removes old breadcrumbs, and the spool files of killed processes.
    pub(crate) fn sweep(&self, now: SystemTime) {
        for (folder, time) in
            [(self.scratch(), now), (self.breadcrumbs(), now - BREADCRUMB_LIFETIME)]
        {
            for path in files(&folder).map(|file| file.path()).filter(|it| is_abandoned(it, time)) {
                let _ = fs::remove_file(path);
            }
        }
    }

    /// A file that is deleted on drop. Its lock tells a sweep that the writer is still alive.
    pub(crate) fn scratch_file(&self) -> Result<NamedTempFile> {
        let folder = self.scratch();
        create_private(&folder)?;
        // If something truncates the file, appending leaves it short, where writing would leave a hole.
        let file = tempfile::Builder::new().append(true).tempfile_in(&folder);
        let file = file.map_err(file_error(&folder))?;
        file.as_file().try_lock().map_err(|error| file_error(file.path())(error.into()))?;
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
}

pub(crate) fn create_private(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(file_error(path))
}

pub(crate) fn files(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Whether the file at `path` is old, and no process has locked it.
pub(crate) fn is_abandoned(path: &Path, now: SystemTime) -> bool {
    File::open(path).is_ok_and(|file| {
        let modified = file.metadata().and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time + ABANDONED_AFTER <= now) && file.try_lock().is_ok()
    })
}
