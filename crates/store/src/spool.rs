//! Buffers any number of bytes in bounded memory.

use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use tempfile::NamedTempFile;

use crate::Retention;
use crate::directory::StateDir;
use crate::error::{Result, StoreError, file_error};
use crate::payload::Payload;
use crate::quota::{Quota, Reservation};

/// The most shared memory that a spool uses before its first spill.
const MEMORY_LIMIT: usize = 4 * 1024 * 1024;
/// The most shared memory that a spool uses between two spills.
const BATCH: usize = 512 * 1024;

/// The memory limit when the disk fails, so that JSON can still be cut as JSON.
const FALLBACK_MEMORY_LIMIT: usize = 8 * 1024 * 1024;

/// Makes spools that share a memory quota and a disk quota.
#[derive(Clone, Debug)]
pub(crate) struct Spooler {
    dir: StateDir,
    memory: Quota,
    disk: Quota,
}

/// A buffer that overflows into a scratch file when it is large, or when the memory quota is spent.
///
/// [`Self::push`] never blocks, and [`Self::spill`] may, so an async caller needs to move only
/// `spill` off its thread. The [`Write`] implementation calls both.
#[derive(Debug)]
pub struct Spool {
    dir: StateDir,
    buffer: Vec<u8>,
    memory_limit: usize,
    memory: Reservation,
    disk_space: Reservation,
    disk: Disk,
    /// The buffer is larger than the spool may keep in memory.
    is_over_limit: bool,
    complete: bool,
}

#[derive(Debug)]
enum Disk {
    Unused,
    Spilled(NamedTempFile, usize),
    Failed,
}

impl Spooler {
    pub(crate) fn new(dir: StateDir, retention: &Retention) -> Self {
        Self {
            dir,
            memory: Quota::new(retention.in_flight_bytes),
            disk: Quota::new(retention.spool_bytes),
        }
    }

    pub(crate) fn dir(&self) -> &StateDir {
        &self.dir
    }

    pub(crate) fn spool(&self) -> Spool {
        Spool {
            dir: self.dir.clone(),
            buffer: Vec::new(),
            memory_limit: MEMORY_LIMIT,
            memory: self.memory.reservation(),
            disk_space: self.disk.reservation(),
            disk: Disk::Unused,
            is_over_limit: false,
            complete: true,
        }
    }
}

impl Spool {
    /// Bytes that a spool may hold outside the quota, so that small results never depend on large ones.
    pub const UNMETERED_BYTES: usize = 64 * 1024;

    /// Starts an unused spool with bytes that are already in memory.
    #[must_use]
    pub fn with_buffer(self, buffer: Vec<u8>) -> Self {
        Self { buffer, ..self }
    }

    /// Makes an unused spool spill only when the memory quota is spent. This suits bytes that will
    /// not be stored.
    #[must_use]
    pub fn transient(self) -> Self {
        Self { memory_limit: usize::MAX, ..self }
    }

    /// Allocates for `size` bytes at once, within the limit. Growing by steps would copy them twice.
    pub fn reserve(&mut self, size: u64) {
        // A size that is only declared must not take the memory of others.
        if let Ok(size @ ..=MEMORY_LIMIT) = usize::try_from(size) {
            self.buffer.reserve_exact(size);
        }
    }

    /// Appends `bytes`, if there is anywhere left to put them.
    pub fn push(&mut self, bytes: &[u8]) {
        self.complete &= !(self.is_over_limit && matches!(self.disk, Disk::Failed));
        if self.complete {
            self.buffer.extend_from_slice(bytes);
            self.is_over_limit = !self.fits_in_memory(self.buffer.len());
        }
    }

    pub fn size(&self) -> u64 {
        let written = if let Disk::Spilled(_, written) = self.disk { written } else { 0 };
        (written + self.buffer.len()) as u64
    }

    /// Whether everything that was pushed is still held. If not, the spool holds a prefix.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// Whether it is time to [`spill`](Self::spill).
    pub fn is_full(&self) -> bool {
        self.is_over_limit && !matches!(self.disk, Disk::Failed)
    }

    /// Whether [`Self::finish`] may block on the disk.
    pub fn is_on_disk(&self) -> bool {
        matches!(self.disk, Disk::Spilled(..))
    }

    /// Moves the buffer to the disk. On failure, the spool keeps as long a prefix as it can.
    pub fn spill(&mut self) {
        let Err(error) = self.try_spill() else { return };
        tracing::warn!(%error, "cannot spool a result");
        if matches!(error, StoreError::SpoolFull) && self.is_on_disk() {
            // The prefix on the disk stays, because memory might hold less of it.
            (self.buffer, self.is_over_limit, self.complete) = (Vec::new(), false, false);
        } else {
            self.fall_back_to_memory();
        }
    }

    /// Moves the buffer to the disk. On failure, the spool loses nothing.
    pub fn try_spill(&mut self) -> Result<()> {
        let size = usize::try_from(self.size()).unwrap_or(usize::MAX);
        if !self.disk_space.try_grow_to(size) {
            return Err(StoreError::SpoolFull);
        }
        if let Disk::Unused = self.disk {
            self.disk = Disk::Spilled(self.dir.scratch_file()?, 0);
        }
        if let Disk::Spilled(file, written) = &mut self.disk {
            if let Err(error) = file.write_all(&self.buffer) {
                let _ = file.as_file().set_len(*written as u64);
                return Err(file_error(file.path())(error));
            }
            (*written, self.is_over_limit) = (size, false);
            // A buffer that the shared memory covers is kept for the next batch.
            let is_kept = self.buffer.capacity() <= 2 * BATCH
                && self.memory.try_grow_to(self.buffer.capacity());
            if is_kept {
                self.buffer.clear();
            } else {
                self.buffer = Vec::new();
                self.memory.release();
            }
        }
        Ok(())
    }

    /// The payload, and whether it has everything that was pushed.
    pub fn finish(mut self) -> (Payload, bool) {
        if self.is_on_disk() {
            self.spill();
        }
        let complete = self.complete;
        match self.into_pieces() {
            Ok((written, buffered)) => (written.unwrap_or(buffered), complete),
            Err(error) => {
                tracing::warn!(%error, "cannot map a spooled result");
                (Payload::default(), false)
            }
        }
    }

    /// What is on the disk, and what follows it in memory.
    pub fn into_pieces(self) -> io::Result<(Option<Payload>, Payload)> {
        let written = match self.disk {
            Disk::Spilled(file, size @ 1..) => {
                Some(Payload::spooled(file, size)?.with_reservation(self.disk_space))
            }
            _ => None,
        };
        Ok((written, Payload::in_memory(self.buffer).with_reservation(self.memory)))
    }

    /// Charges `bytes` to the memory quota, or moves them to the disk if that quota is spent. If
    /// the disk has no room either, the bytes stay in memory uncharged.
    pub fn adopt(mut self, bytes: Vec<u8>) -> Payload {
        let size = bytes.len();
        let kept = Payload::in_memory(bytes);
        if size <= Self::UNMETERED_BYTES || self.memory.try_grow_to(size) {
            return kept.with_reservation(self.memory);
        }
        let moved = self.disk_space.try_grow_to(size).then(|| {
            let mut file = self.dir.scratch_file().ok()?;
            file.write_all(&kept).ok()?;
            Payload::spooled(file, size).ok()
        });
        moved.flatten().map_or(kept, |moved| moved.with_reservation(self.disk_space))
    }

    fn fits_in_memory(&mut self, size: usize) -> bool {
        let limit = match self.disk {
            Disk::Unused => self.memory_limit,
            Disk::Spilled(..) => BATCH,
            Disk::Failed => self.memory_limit.max(FALLBACK_MEMORY_LIMIT),
        };
        size <= Self::UNMETERED_BYTES || (size < limit && self.memory.try_grow_to(size))
    }

    /// Reads the start of the spilled bytes back into memory, and frees their disk space.
    fn fall_back_to_memory(&mut self) {
        self.disk_space.release();
        let Disk::Spilled(file, written @ 1..) = std::mem::replace(&mut self.disk, Disk::Failed)
        else {
            self.is_over_limit = !self.fits_in_memory(self.buffer.len());
            return;
        };
        let wanted = written.min(FALLBACK_MEMORY_LIMIT);
        let mut start = vec![
            0;
            if self.memory.try_grow_to(wanted) {
                wanted
            } else {
                wanted.min(Self::UNMETERED_BYTES)
            }
        ];
        if file.as_file().read_exact_at(&mut start, 0).is_err() {
            start.clear();
        }
        (self.complete, self.is_over_limit) = (self.complete && start.len() == written, false);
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
