//! A whole result as one slice, wherever its bytes are.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;
use tempfile::NamedTempFile;

use crate::directory::StateDir;
use crate::error::{Result, file_error};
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
    Spooled(Mmap, NamedTempFile),
    Stored(Mmap),
}

impl Payload {
    pub(crate) fn in_memory(bytes: Vec<u8>) -> Self {
        Self(Backing::Memory(bytes), None)
    }

    pub(crate) fn spooled(file: NamedTempFile) -> io::Result<Self> {
        Ok(Self(Backing::Spooled(map(file.as_file())?, file), None))
    }

    /// The file at `path`, unless it is gone or a power cut left it short of `size`.
    pub(crate) fn stored(path: &Path, size: u64) -> Result<Option<Self>> {
        let file = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.map_err(file_error(path))?,
        };
        let bytes = map(&file).map_err(file_error(path))?;
        Ok((bytes.len() as u64 == size).then_some(Self(Backing::Stored(bytes), None)))
    }

    pub(crate) fn with_reservation(self, reservation: Reservation) -> Self {
        Self(self.0, Some(reservation))
    }

    /// Writes the bytes to a scratch file, unless they are in one, so that only a rename is left.
    pub(crate) fn stage(&self, dir: &StateDir) -> Result<Staged<'_>> {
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
            Backing::Spooled(bytes, _) | Backing::Stored(bytes) => bytes,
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

#[expect(unsafe_code, reason = "mapping is how a result of any size is read as one slice")]
fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a mapping is sound while nobody writes to the file. These files are private to Weir's
    // user, are complete before they are mapped, and afterwards are only renamed or unlinked.
    unsafe { Mmap::map(file) }
}
