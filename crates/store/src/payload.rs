//! A whole result as one slice, wherever its bytes are.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::ops::Deref;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::directory::StateDir;
use crate::error::{Result, StoreError, file_error};
use crate::mapping::Mapping;
use crate::quota::Reservation;

/// The bytes of a result. A large one is a mapped file, which the kernel may page out at will.
#[derive(Debug)]
pub struct Payload(
    Backing,
    #[expect(dead_code, reason = "dropping it frees the quota")] Option<Reservation>,
);

#[derive(Debug)]
enum Backing {
    Memory(Vec<u8>),
    Spooled(Mapping, NamedTempFile),
    Stored(Mapping, File),
}

impl Default for Payload {
    fn default() -> Self {
        Self::in_memory(Vec::new())
    }
}

impl Payload {
    /// Whether the payload's file has been truncated, or could not be read. Such a payload reads as
    /// zeros, so whatever was computed from it must be thrown away.
    pub fn is_damaged(&self) -> bool {
        let (bytes, file) = match &self.0 {
            Backing::Memory(_) => return false,
            Backing::Spooled(bytes, file) => (bytes, file.as_file()),
            Backing::Stored(bytes, file) => (bytes, file),
        };
        // The last page of a truncated file gives zeros without a fault.
        bytes.has_faulted() || !file.metadata().is_ok_and(|file| file.len() == bytes.len() as u64)
    }

    /// Runs `work`, which reads this payload. Returns `None` if the payload is damaged, even if bytes
    /// that changed under `work` made it panic.
    pub fn unless_damaged<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let outcome = panic::catch_unwind(AssertUnwindSafe(work));
        (!self.is_damaged()).then(|| outcome.unwrap_or_else(|cause| panic::resume_unwind(cause)))
    }

    pub(crate) fn in_memory(bytes: Vec<u8>) -> Self {
        Self(Backing::Memory(bytes), None)
    }

    /// The scratch file to which `size` bytes were written.
    pub(crate) fn spooled(file: NamedTempFile, size: usize) -> io::Result<Self> {
        let bytes = Mapping::new(file.as_file())?;
        if bytes.len() != size {
            return Err(io::Error::other(StoreError::PayloadLost));
        }
        Ok(Self(Backing::Spooled(bytes, file), None))
    }

    /// The file at `path`, unless it is gone or a power cut left it short of `size`.
    pub(crate) fn stored(path: &Path, size: u64) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(file_error(path))?,
        };
        let bytes = Mapping::new(&file).map_err(file_error(path))?;
        Ok((bytes.len() as u64 == size).then_some(Self(Backing::Stored(bytes, file), None)))
    }

    pub(crate) fn with_reservation(self, reservation: Reservation) -> Self {
        Self(self.0, Some(reservation))
    }

    /// Writes the bytes to a scratch file, unless they are in one, so that only a rename is left.
    pub(crate) fn stage(&self, dir: &StateDir) -> Result<Staged<'_>> {
        if self.is_damaged() {
            return Err(StoreError::PayloadLost);
        }
        if let Backing::Spooled(_, file) = &self.0 {
            return Ok(Staged::Spooled(file.path()));
        }
        let file = dir.scratch_file()?;
        write_through(file.as_file(), self).map_err(file_error(file.path()))?;
        Ok(Staged::Written(file))
    }
}

pub(crate) enum Staged<'a> {
    Spooled(&'a Path),
    Written(NamedTempFile),
}

impl Staged<'_> {
    /// Atomically renames the scratch file to `path`.
    pub(crate) fn persist(self, path: &Path) -> Result<()> {
        let persisted = match self {
            Self::Spooled(spooled) => fs::rename(spooled, path),
            Self::Written(file) => file.persist(path).map(drop).map_err(|failed| failed.error),
        };
        persisted.map_err(file_error(path))
    }
}

impl Deref for Payload {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Backing::Memory(bytes) => bytes,
            Backing::Spooled(bytes, _) | Backing::Stored(bytes, _) => bytes,
        }
    }
}

impl AsRef<[u8]> for Payload {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// Writes `bytes`, and drops a large result from the page cache once it is on the disk. Most
/// results are never read again, and fresh pages for them cost more than the rest of a cut.
fn write_through(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    const LARGE: usize = 256 * 1024;
    let written = if bytes.len() >= LARGE { write_uncached(file, bytes) } else { 0 };
    file.write_all(&bytes[written..])
}

/// Returns the bytes written: none where the kernel or the file system lacks `RWF_DONTCACHE`.
#[cfg(target_os = "linux")]
fn write_uncached(file: &File, bytes: &[u8]) -> usize {
    use rustix::io::{ReadWriteFlags, pwritev2};
    const DONTCACHE: ReadWriteFlags = ReadWriteFlags::from_bits_retain(0x80);
    const AT_THE_CURSOR: u64 = u64::MAX;
    pwritev2(file, &[io::IoSlice::new(bytes)], AT_THE_CURSOR, DONTCACHE).unwrap_or(0)
}

#[cfg(not(target_os = "linux"))]
fn write_uncached(_: &File, _: &[u8]) -> usize {
    0
}
