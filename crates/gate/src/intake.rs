//! Collects a result as it arrives.

use std::io::{self, Read};

use weir_store::{Payload, Spool};

/// The decoded bytes of one result, in bounded memory.
#[derive(Debug)]
pub struct Intake {
    /// None in `off`, which only counts unless it captures.
    spool: Option<Spool>,
    size: u64,
    limit: u64,
    /// The result goes out whole in any case, so what cannot be kept must still be counted.
    counts_all: bool,
    shortfall: Option<Shortfall>,
}

/// Why less than the whole result was taken in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shortfall {
    Limit,
    Disk,
    Time,
}

#[derive(Debug)]
pub(crate) struct Received {
    pub(crate) payload: Option<Payload>,
    pub(crate) size: u64,
    pub(crate) shortfall: Option<Shortfall>,
}

impl Intake {
    pub(crate) fn new(spool: Option<Spool>, limit: u64, counts_all: bool) -> Self {
        Self { spool, size: 0, limit, counts_all, shortfall: None }
    }

    /// Takes `bytes` without waiting for the disk.
    pub fn push(&mut self, bytes: &[u8]) {
        if self.is_closed() {
            return;
        }
        let room = usize::try_from(self.limit.saturating_sub(self.size)).unwrap_or(usize::MAX);
        let taken = &bytes[..bytes.len().min(room)];
        self.size += if self.counts_all { bytes.len() } else { taken.len() } as u64;
        if taken.len() < bytes.len() {
            self.shortfall = Some(Shortfall::Limit);
        }
        if let Some(spool) = &mut self.spool {
            spool.push(taken);
        }
    }

    /// Prepares for a result that declares its size.
    pub fn expect(&mut self, size: u64) {
        if let Some(spool) = &mut self.spool {
            spool.expect(size);
        }
    }

    /// Takes a whole text that is in memory already, as far as the last character within the limit.
    #[must_use]
    pub fn holding(mut self, mut text: String) -> Self {
        self.size = text.len() as u64;
        if self.size > self.limit {
            text.truncate(
                text.floor_char_boundary(usize::try_from(self.limit).unwrap_or(usize::MAX)),
            );
            self.shortfall = Some(Shortfall::Limit);
        }
        self.spool = self.spool.map(|spool| spool.holding(text.into_bytes()));
        self
    }

    /// Takes everything that `reader` has, or as much as it may. Waits for the disk.
    pub fn read_from(&mut self, mut reader: impl Read) -> io::Result<()> {
        let mut buffer = vec![0; 64 * 1024];
        while !self.is_closed() {
            match reader.read(&mut buffer) {
                Ok(0) => break,
                Ok(read) => self.push(&buffer[..read]),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
            if self.is_full() {
                self.spill();
            }
        }
        Ok(())
    }

    /// Notes that the seam has given up on the rest.
    pub fn stop_waiting(&mut self) {
        self.shortfall = Some(Shortfall::Time);
    }

    /// The bytes taken so far.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether it takes no more, so that the seam should stop reading.
    pub fn is_closed(&self) -> bool {
        let failed = self.spool.as_ref().is_some_and(|spool| !spool.is_complete());
        !self.counts_all && (self.shortfall.is_some() || failed)
    }

    /// Whether it is time to [`spill`](Self::spill).
    pub fn is_full(&self) -> bool {
        self.spool.as_ref().is_some_and(Spool::is_full)
    }

    /// Moves what it holds to the disk, and waits for that.
    pub fn spill(&mut self) {
        if let Some(spool) = &mut self.spool {
            spool.spill();
        }
    }

    pub(crate) fn finish(self) -> Received {
        let (payload, complete) = self.spool.map(Spool::finish).unzip();
        let shortfall =
            if complete == Some(false) { Some(Shortfall::Disk) } else { self.shortfall };
        Received { payload, size: self.size, shortfall }
    }
}
