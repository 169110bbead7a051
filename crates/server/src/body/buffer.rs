//! Collects bytes that are of use only whole, within the memory and the disk that all bodies share.

use bytes::Bytes;
use weir_pipeline::{Blocking, Pipeline, threads};
use weir_store::Spool;
use weir_transport::TransportError;

/// A buffer that never drops a byte, so that a body which does not fit can still be passed on.
#[derive(Debug)]
pub(crate) struct BodyBuffer {
    spool: Spool,
    has_room: bool,
}

/// Everything that was written: in one piece, unless there was no room for that.
pub(crate) enum Buffered {
    Whole(Bytes),
    Chunks(Vec<Bytes>),
}

impl BodyBuffer {
    pub(crate) fn new(pipeline: &Pipeline, declared: Option<u64>) -> Self {
        let mut spool = pipeline.gate().spool().transient();
        spool.reserve(declared.unwrap_or(0));
        Self { spool, has_room: true }
    }

    pub(crate) async fn write(mut self, bytes: &[u8]) -> Self {
        self.spool.push(bytes);
        if self.spool.is_full() { self.spill().await } else { self }
    }

    /// Why nothing more may be written, if that is so.
    pub(crate) fn overflow(&self, limit: u64) -> Option<TransportError> {
        if self.spool.size() > limit {
            return Some(TransportError::TooLarge);
        }
        (!self.has_room).then_some(TransportError::NoRoom)
    }

    pub(crate) async fn finish(mut self) -> Result<Buffered, TransportError> {
        if self.has_room && self.spool.is_on_disk() {
            self = self.spill().await;
        }
        let (on_disk, in_memory) = self.spool.into_pieces().map_err(|error| {
            tracing::warn!(%error, "cannot map a spooled message");
            TransportError::NoRoom
        })?;
        Ok(if self.has_room {
            Buffered::Whole(Bytes::from_owner(on_disk.unwrap_or(in_memory)))
        } else {
            Buffered::Chunks(
                on_disk.into_iter().chain([in_memory]).map(Bytes::from_owner).collect(),
            )
        })
    }

    async fn spill(mut self) -> Self {
        threads::run_spill(move |_| {
            if let Err(error) = self.spool.try_spill() {
                tracing::warn!(%error, "cannot spool a message");
                self.has_room = false;
            }
            self
        })
        .await
    }
}

impl Buffered {
    pub(crate) fn whole(self) -> Result<Bytes, TransportError> {
        if let Self::Whole(bytes) = self { Ok(bytes) } else { Err(TransportError::NoRoom) }
    }

    pub(crate) fn into_chunks(self) -> Vec<Bytes> {
        match self {
            Self::Whole(bytes) => vec![bytes],
            Self::Chunks(chunks) => chunks,
        }
    }
}

/// Counts a message that Weir made against the shared bounds, for as long as it waits to go out. It
/// moves to the disk if the memory is taken.
pub(crate) async fn account(pipeline: &Pipeline, message: String) -> Bytes {
    if message.len() <= Spool::UNMETERED_BYTES {
        return message.into();
    }
    let pipeline = pipeline.clone();
    threads::run_spill(move |io| blocking_account(&pipeline, io, message.into())).await
}

pub(crate) fn blocking_account(pipeline: &Pipeline, _: Blocking, message: Vec<u8>) -> Bytes {
    Bytes::from_owner(pipeline.gate().spool().adopt(message))
}
