//! A number of bytes that many holders share. Nobody waits for it, so nothing can deadlock on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Debug)]
pub(crate) struct Room(Arc<AtomicU64>);

/// A part of a [`Room`], which is given back when this is dropped.
#[derive(Debug)]
pub(crate) struct Claim {
    room: Room,
    bytes: u64,
}

impl Room {
    pub(crate) fn new(bytes: u64) -> Self {
        Self(Arc::new(AtomicU64::new(bytes)))
    }

    pub(crate) fn claim(&self) -> Claim {
        Claim { room: self.clone(), bytes: 0 }
    }
}

impl Claim {
    /// Makes it at least `bytes`, if there is that much room.
    pub(crate) fn cover(&mut self, bytes: usize) -> bool {
        let more = (bytes as u64).saturating_sub(self.bytes);
        let take = |free: u64| free.checked_sub(more);
        let granted = more == 0
            || self.room.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok();
        self.bytes += if granted { more } else { 0 };
        granted
    }

    pub(crate) fn release(&mut self) {
        if self.bytes > 0 {
            self.room.0.fetch_add(std::mem::take(&mut self.bytes), Ordering::Relaxed);
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}
