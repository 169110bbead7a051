//! The receive phase: collects a result as it arrives.

use std::io::{self, Read};

use weir_gate::Blocking;
use weir_gate::decision::Truncation;
use weir_store::{Payload, Spool};

use super::CallGuard;
use crate::capture::Capture;
use crate::threads;

/// The decompressed bytes of one result, in bounded memory.
#[derive(Debug)]
pub struct ResultBuffer {
    /// `None` in `off`, which only counts bytes unless it captures.
    spool: Option<Spool>,
    size: u64,
    limit: u64,
    /// The result goes out whole in any case, so bytes that cannot be kept must still be counted.
    counts_all: bool,
    truncation: Option<Truncation>,
}

impl CallGuard {
    pub fn buffer(&self) -> ResultBuffer {
        let (gate, behavior) = (self.pipeline.gate(), self.behavior());
        let is_captured = self.pipeline.shared.capture.as_ref().is_some_and(Capture::is_open);
        ResultBuffer {
            spool: (behavior.applies_policy || is_captured).then(|| gate.spool()),
            size: 0,
            limit: gate.config().result_bytes,
            counts_all: !behavior.alters_traffic,
            truncation: None,
        }
    }

    /// A buffer that holds `text`, as far as its last character within the limit.
    pub fn buffer_with(&self, mut text: String) -> ResultBuffer {
        let mut buffer = ResultBuffer { size: text.len() as u64, ..self.buffer() };
        if buffer.size > buffer.limit {
            let limit = usize::try_from(buffer.limit).unwrap_or(usize::MAX);
            text.truncate(text.floor_char_boundary(limit));
            buffer.truncation = Some(Truncation::Limit);
        }
        buffer.spool = buffer.spool.map(|spool| spool.with_buffer(text.into_bytes()));
        buffer
    }
}

impl ResultBuffer {
    /// Makes room for a result that declares its size.
    pub fn reserve(&mut self, size: u64) {
        if let Some(spool) = &mut self.spool {
            spool.reserve(size);
        }
    }

    /// Appends `bytes`. The buffer is taken by value, since a spill moves it to another thread.
    pub async fn write(mut self, bytes: &[u8]) -> Self {
        if !self.push(bytes) {
            // A small body can decompress to gigabytes without ever waiting.
            tokio::task::consume_budget().await;
            return self;
        }
        let spill = threads::run_spill(move |io| {
            self.spill(io);
            self
        });
        Box::pin(spill).await
    }

    pub fn blocking_write(&mut self, io: Blocking, bytes: &[u8]) {
        if self.push(bytes) {
            self.spill(io);
        }
    }

    /// Appends all that `reader` has, or as much as the buffer takes.
    pub fn read_from(&mut self, io: Blocking, mut reader: impl Read) -> io::Result<()> {
        let mut chunk = vec![0; 64 * 1024];
        while !self.is_closed() {
            match reader.read(&mut chunk) {
                Ok(0) => break,
                Ok(read) => self.blocking_write(io, &chunk[..read]),
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                Err(_) => {}
            }
        }
        Ok(())
    }

    /// Notes that the seam has stopped waiting for the rest.
    pub fn time_out(&mut self) {
        self.truncation = Some(Truncation::Time);
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether the buffer takes no more, so that the seam should stop reading.
    pub fn is_closed(&self) -> bool {
        let has_failed = self.spool.as_ref().is_some_and(|spool| !spool.is_complete());
        !self.counts_all && (self.truncation.is_some() || has_failed)
    }

    pub(super) fn finish(self) -> (Option<Payload>, Option<Truncation>) {
        let (payload, complete) = self.spool.map(Spool::finish).unzip();
        (payload, if complete == Some(false) { Some(Truncation::Disk) } else { self.truncation })
    }

    /// Appends `bytes` in memory, and says whether it is time to spill.
    fn push(&mut self, bytes: &[u8]) -> bool {
        if self.is_closed() {
            return false;
        }
        let room = usize::try_from(self.limit.saturating_sub(self.size)).unwrap_or(usize::MAX);
        let taken = &bytes[..bytes.len().min(room)];
        self.size += if self.counts_all { bytes.len() } else { taken.len() } as u64;
        if taken.len() < bytes.len() {
            self.truncation = Some(Truncation::Limit);
        }
        self.spool.as_mut().is_some_and(|spool| {
            spool.push(taken);
            spool.is_full()
        })
    }

    fn spill(&mut self, _: Blocking) {
        self.spool.iter_mut().for_each(Spool::spill);
    }
}
