//! Takes in bytes of any number in bounded memory.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use tempfile::NamedTempFile;

use crate::Retention;
use crate::directory::StateDir;
use crate::error::{StoreError, at};
use crate::payload::Payload;
use crate::room::{Claim, Room};

/// What any spool may hold in memory, so that small results never depend on large ones.
const FREE: usize = 64 * 1024;

/// What one asks of the shared memory: for all of a result, and for the next write of a larger one.
const WHOLE: usize = 4 * 1024 * 1024;
const BATCH: usize = 512 * 1024;

/// What it asks for when the disk fails, so that JSON can still be cut as JSON.
const FALLBACK: usize = 8 * 1024 * 1024;

/// Makes spools that share their bounds.
#[derive(Clone, Debug)]
pub(crate) struct Spooler {
    dir: StateDir,
    memory: Room,
    disk: Room,
}

/// A buffer that overflows into a scratch file when it is large, or when others have taken the memory.
///
/// [`Self::push`] never waits, and [`Self::spill`] may, so an async caller can move only the second
/// off its thread. The [`Write`] implementation does both.
#[derive(Debug)]
pub struct Spool {
    dir: StateDir,
    buffer: Vec<u8>,
    /// The most that it keeps off the disk.
    appetite: usize,
    memory: Claim,
    space: Claim,
    disk: Disk,
    /// The buffer is more than it may keep in memory.
    is_over: bool,
    complete: bool,
}

#[derive(Debug)]
enum Disk {
    Unused,
    Holds(NamedTempFile, usize),
    Failed,
}

impl Spooler {
    pub(crate) fn new(dir: StateDir, retention: &Retention) -> Self {
        Self {
            dir,
            memory: Room::new(retention.in_flight_bytes),
            disk: Room::new(retention.spool_bytes),
        }
    }

    pub(crate) fn dir(&self) -> &StateDir {
        &self.dir
    }

    pub(crate) fn spool(&self) -> Spool {
        Spool {
            dir: self.dir.clone(),
            buffer: Vec::new(),
            appetite: WHOLE,
            memory: self.memory.claim(),
            space: self.disk.claim(),
            disk: Disk::Unused,
            is_over: false,
            complete: true,
        }
    }
}

impl Spool {
    /// An unused spool, given bytes that are in memory already.
    #[must_use]
    pub fn holding(self, buffer: Vec<u8>) -> Self {
        Self { buffer, ..self }
    }

    /// An unused spool that goes to the disk only for want of shared memory, since its bytes are not
    /// to be stored.
    #[must_use]
    pub fn transient(self) -> Self {
        Self { appetite: usize::MAX, ..self }
    }

    /// Makes room for `size` bytes at once, if it may. Growing by steps would copy them twice over.
    pub fn expect(&mut self, size: u64) {
        // A size that is only declared must not take the memory of others.
        if let Ok(size @ ..=WHOLE) = usize::try_from(size) {
            self.buffer.reserve_exact(size);
        }
    }

    /// Appends `bytes`, if there is anywhere left to put them.
    pub fn push(&mut self, bytes: &[u8]) {
        self.complete &= !(self.is_over && matches!(self.disk, Disk::Failed));
        if self.complete {
            self.buffer.extend_from_slice(bytes);
            self.is_over = !self.may_keep(self.buffer.len());
        }
    }

    /// How many bytes it holds.
    pub fn size(&self) -> u64 {
        let written = if let Disk::Holds(_, written) = self.disk { written } else { 0 };
        (written + self.buffer.len()) as u64
    }

    /// Whether everything that was pushed is still held. If not, a prefix of it is.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Whether it is time to [`spill`](Self::spill).
    pub fn is_full(&self) -> bool {
        self.is_over && !matches!(self.disk, Disk::Failed)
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
            return (Payload::in_memory(self.buffer).counted_by(self.memory), self.complete);
        };
        match Payload::spooled(file) {
            Ok(payload) => (payload.counted_by(self.space), self.complete),
            Err(error) => {
                tracing::warn!(%error, "cannot map a spooled result");
                (Payload::in_memory(Vec::new()), false)
            }
        }
    }

    fn may_keep(&mut self, size: usize) -> bool {
        let most = match self.disk {
            Disk::Unused => self.appetite,
            Disk::Holds(..) => BATCH,
            Disk::Failed => self.appetite.max(FALLBACK),
        };
        size <= FREE || (size < most && self.memory.cover(size))
    }

    fn write_out(&mut self) -> Result<(), StoreError> {
        let size = usize::try_from(self.size()).unwrap_or(usize::MAX);
        if !self.space.cover(size) {
            if !self.is_on_disk() {
                return Err(StoreError::SpoolFull);
            }
            // What is on the disk is worth more than what memory could take back.
            tracing::warn!(error = %StoreError::SpoolFull, "cannot spool the rest of a result");
            (self.buffer, self.is_over, self.complete) = (Vec::new(), false, false);
            return Ok(());
        }
        if let Disk::Unused = self.disk {
            self.disk = Disk::Holds(self.dir.scratch_file()?, 0);
        }
        if let Disk::Holds(file, written) = &mut self.disk {
            file.write_all(&self.buffer).map_err(at(file.path()))?;
            (*written, self.is_over) = (size, false);
            // A buffer that the shared memory covers is kept for the next batch.
            let is_kept =
                self.buffer.capacity() <= 2 * BATCH && self.memory.cover(self.buffer.capacity());
            if is_kept {
                self.buffer.clear();
            } else {
                self.buffer = Vec::new();
                self.memory.release();
            }
        }
        Ok(())
    }

    /// Takes the start of the result back into memory, and frees the disk that it took.
    fn retreat(&mut self) {
        self.space.release();
        let Disk::Holds(file, written @ 1..) = std::mem::replace(&mut self.disk, Disk::Failed)
        else {
            self.is_over = !self.may_keep(self.buffer.len());
            return;
        };
        let wanted = written.min(FALLBACK);
        let mut start = vec![0; if self.memory.cover(wanted) { wanted } else { wanted.min(FREE) }];
        if file.as_file().read_exact_at(&mut start, 0).is_err() {
            start.clear();
        }
        (self.complete, self.is_over) = (self.complete && start.len() == written, false);
        let unwritten = std::mem::replace(&mut self.buffer, start);
        self.push(&unwritten);
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(BATCH);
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
