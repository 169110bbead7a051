//! Collects bytes that are of use only whole, within the memory and the disk that all bodies share.

use std::sync::Arc;

use bytes::Bytes;
use weir_gate::{Gate, Reason};
use weir_store::Spool;

use crate::blocking;

/// It never drops a byte, so what turns out not to fit can still be passed on.
#[derive(Debug)]
pub(crate) struct BodyBuffer {
    spool: Spool,
    has_room: bool,
}

impl BodyBuffer {
    pub(crate) fn new(gate: &Gate, declared: Option<u64>) -> Self {
        let mut spool = gate.spool().transient();
        spool.expect(declared.unwrap_or(0));
        Self { spool, has_room: true }
    }

    pub(crate) async fn add(mut self, bytes: &[u8]) -> Self {
        self.spool.push(bytes);
        if self.spool.is_full() { self.spill().await } else { self }
    }

    /// Why nothing more may be added, if that is so.
    pub(crate) fn overflow(&self, limit: u64) -> Option<Reason> {
        if self.spool.size() > limit {
            return Some(Reason::OverMessageLimit);
        }
        (!self.has_room).then_some(Reason::StoreUnavailable)
    }

    /// All that was added: in one piece, unless there was no room for that.
    pub(crate) async fn finish(mut self) -> Result<Pieces, Reason> {
        if self.has_room && self.spool.is_on_disk() {
            self = self.spill().await;
        }
        let (written, buffered) = self.spool.into_pieces().map_err(|error| {
            tracing::warn!(%error, "cannot map a spooled message");
            Reason::StoreUnavailable
        })?;
        Ok(if self.has_room {
            Pieces::Whole(Bytes::from_owner(written.unwrap_or(buffered)))
        } else {
            Pieces::Apart(written.into_iter().chain([buffered]).map(Bytes::from_owner).collect())
        })
    }

    async fn spill(mut self) -> Self {
        blocking::spilling(move || {
            if let Err(error) = self.spool.try_spill() {
                tracing::warn!(%error, "cannot spool a message");
                self.has_room = false;
            }
            self
        })
        .await
    }
}

pub(crate) enum Pieces {
    Whole(Bytes),
    Apart(Vec<Bytes>),
}

impl Pieces {
    pub(crate) fn whole(self) -> Result<Bytes, Reason> {
        if let Self::Whole(bytes) = self { Ok(bytes) } else { Err(Reason::StoreUnavailable) }
    }

    pub(crate) fn into_vec(self) -> Vec<Bytes> {
        match self {
            Self::Whole(bytes) => vec![bytes],
            Self::Apart(pieces) => pieces,
        }
    }
}

/// Brings a message that Weir made under the same bounds, for as long as it waits to go out. This may
/// wait for the disk.
pub(crate) fn spill(gate: &Gate, made: impl Into<Vec<u8>>) -> Bytes {
    Bytes::from_owner(gate.spool().shelve(made.into()))
}

/// The same, without holding up this thread.
pub(crate) async fn shelved(gate: &Arc<Gate>, made: String) -> Bytes {
    if made.len() <= Spool::FREE {
        return made.into();
    }
    let gate = Arc::clone(gate);
    blocking::spilling(move || spill(&gate, made)).await
}
