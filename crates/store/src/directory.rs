//! The layout of the state directory.

use std::fs::{self, DirBuilder};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::NamedTempFile;

use crate::error::{StoreError, at};
use crate::results::ResultId;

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
