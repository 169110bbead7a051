//! Takes in bytes of any number in bounded memory.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use tempfile::NamedTempFile;

use crate::Retention;
use crate::directory::StateDir;
use crate::error::{StoreError, at};
use crate::payload::Payload;
use crate::room::{Claim, Room};

/// What a spool asks of the shared memory: for all of a result, and for the next write of a larger one.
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
    /// What any spool may hold in memory, so that small results never depend on large ones.
    pub const FREE: usize = 64 * 1024;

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

    /// Moves the buffer to the disk. If that fails, it carries on with as much as it can keep.
    pub fn spill(&mut self) {
        let Err(error) = self.try_spill() else { return };
        tracing::warn!(%error, "cannot spool a result");
        if matches!(error, StoreError::SpoolFull) && self.is_on_disk() {
            // What is on the disk is worth more than what memory could take back.
            (self.buffer, self.is_over, self.complete) = (Vec::new(), false, false);
        } else {
            self.retreat();
        }
    }

    /// Moves the buffer to the disk. If that fails, it holds all that it did.
    pub fn try_spill(&mut self) -> Result<(), StoreError> {
        let size = usize::try_from(self.size()).unwrap_or(usize::MAX);
        if !self.space.cover(size) {
            return Err(StoreError::SpoolFull);
        }
        if let Disk::Unused = self.disk {
            self.disk = Disk::Holds(self.dir.scratch_file()?, 0);
        }
        if let Disk::Holds(file, written) = &mut self.disk {
            if let Err(error) = file.write_all(&self.buffer) {
                let _ = file.as_file().set_len(*written as u64);
                return Err(at(file.path())(error));
            }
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

    /// Everything held, and whether that is everything that was pushed.
    pub fn finish(mut self) -> (Payload, bool) {
        if self.is_on_disk() {
            self.spill();
        }
        let complete = self.complete;
        match self.into_pieces() {
            Ok((written, buffered)) => (written.unwrap_or(buffered), complete),
            Err(error) => {
                tracing::warn!(%error, "cannot map a spooled result");
                (Payload::in_memory(Vec::new()), false)
            }
        }
    }

    /// What is on the disk, and what follows it in memory.
    pub fn into_pieces(self) -> io::Result<(Option<Payload>, Payload)> {
        let written = match self.disk {
            Disk::Holds(file, 1..) => Some(Payload::spooled(file)?.counted_by(self.space)),
            _ => None,
        };
        Ok((written, Payload::in_memory(self.buffer).counted_by(self.memory)))
    }

    /// Counts bytes that are in memory already, or moves them to the disk if others have taken the
    /// memory. With no room there either, they stay as they are.
    pub fn shelve(mut self, bytes: Vec<u8>) -> Payload {
        let size = bytes.len();
        let kept = Payload::in_memory(bytes);
        if size <= Self::FREE || self.memory.cover(size) {
            return kept.counted_by(self.memory);
        }
        let moved = self.space.cover(size).then(|| {
            let mut file = self.dir.scratch_file().ok()?;
            file.write_all(&kept).ok()?;
            Payload::spooled(file).ok()
        });
        moved.flatten().map_or(kept, |moved| moved.counted_by(self.space))
    }

    fn may_keep(&mut self, size: usize) -> bool {
        let most = match self.disk {
            Disk::Unused => self.appetite,
            Disk::Holds(..) => BATCH,
            Disk::Failed => self.appetite.max(FALLBACK),
        };
        size <= Self::FREE || (size < most && self.memory.cover(size))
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
        let mut start =
            vec![0; if self.memory.cover(wanted) { wanted } else { wanted.min(Self::FREE) }];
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
