//! Takes in a result of any size in bounded memory.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use tempfile::NamedTempFile;

use crate::directory::StateDir;
use crate::error::{StoreError, at};
use crate::payload::Payload;

/// A result smaller than this never touches the disk unless it is stored.
const BUFFER: usize = 256 * 1024;

/// How much is held in memory when the disk fails, so that JSON can still be cut as JSON.
const FALLBACK: usize = 8 * 1024 * 1024;

/// A buffer that overflows into a scratch file.
///
/// [`Self::push`] never waits, and [`Self::spill`] may, so an async caller can move only the second
/// off its thread. The [`Write`] implementation does both.
#[derive(Debug)]
pub struct Spool {
    dir: StateDir,
    buffer: Vec<u8>,
    disk: Disk,
    complete: bool,
}

#[derive(Debug)]
enum Disk {
    Unused,
    Holds(NamedTempFile, usize),
    Failed,
}

impl Spool {
    pub(crate) fn new(dir: StateDir) -> Self {
        Self { dir, buffer: Vec::new(), disk: Disk::Unused, complete: true }
    }

    /// An unused spool, given bytes that are in memory already.
    #[must_use]
    pub fn holding(self, buffer: Vec<u8>) -> Self {
        Self { buffer, ..self }
    }

    /// Appends `bytes`, if there is anywhere left to put them.
    pub fn push(&mut self, bytes: &[u8]) {
        self.complete &= !matches!(self.disk, Disk::Failed) || self.buffer.len() < FALLBACK;
        if self.complete {
            self.buffer.extend_from_slice(bytes);
        }
    }

    /// Whether everything that was pushed is still held. If not, a prefix of it is.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Whether it is time to [`spill`](Self::spill).
    pub fn is_full(&self) -> bool {
        self.buffer.len() >= BUFFER && !matches!(self.disk, Disk::Failed)
    }

    /// Whether [`Self::finish`] may wait for the disk.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.disk, Disk::Holds(..))
    }

    /// Moves the buffer to the disk, or carries on in memory if the disk fails.
    pub fn spill(&mut self) {
        if let Err(error) = self.write_out() {
            tracing::warn!(%error, "cannot spool a result");
            self.retreat();
        }
    }

    /// Everything held, and whether that is everything that was pushed.
    pub fn finish(mut self) -> (Payload, bool) {
        if self.is_on_disk() {
            self.spill();
        }
        let Disk::Holds(file, _) = self.disk else {
            return (Payload::in_memory(self.buffer), self.complete);
        };
        match Payload::spooled(file) {
            Ok(payload) => (payload, self.complete),
            Err(error) => {
                tracing::warn!(%error, "cannot map a spooled result");
                (Payload::in_memory(Vec::new()), false)
            }
        }
    }

    fn write_out(&mut self) -> Result<(), StoreError> {
        if let Disk::Unused = self.disk {
            self.disk = Disk::Holds(self.dir.scratch_file()?, 0);
        }
        if let Disk::Holds(file, written) = &mut self.disk {
            file.write_all(&self.buffer).map_err(at(file.path()))?;
            *written += self.buffer.len();
            self.buffer.clear();
        }
        Ok(())
    }

    /// Takes the start of the result back into memory, and frees the disk that it took.
    fn retreat(&mut self) {
        let Disk::Holds(file, written) = std::mem::replace(&mut self.disk, Disk::Failed) else {
            return;
        };
        let mut start = vec![0; written.min(FALLBACK)];
        if file.as_file().read_exact_at(&mut start, 0).is_err() {
            start.clear();
        }
        self.complete &= start.len() == written;
        let unwritten = std::mem::replace(&mut self.buffer, start);
        self.push(&unwritten);
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BUFFER);
        self.push(&bytes[..taken]);
        if self.is_full() {
            self.spill();
        }
        if self.complete { Ok(taken) } else { Err(io::ErrorKind::StorageFull.into()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
