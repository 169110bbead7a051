//! A number of bytes that many holders share. No holder waits for a quota, so none can deadlock.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Debug)]
pub(crate) struct Quota(Arc<AtomicU64>);

/// A part of a [`Quota`], which is given back on drop.
#[derive(Debug)]
pub(crate) struct Reservation {
    quota: Quota,
    bytes: u64,
}

impl Quota {
    pub(crate) fn new(bytes: u64) -> Self {
        Self(Arc::new(AtomicU64::new(bytes)))
    }

    pub(crate) fn reservation(&self) -> Reservation {
        Reservation { quota: self.clone(), bytes: 0 }
    }
}

impl Reservation {
    /// Grows the reservation to at least `bytes`, if the quota has that much left.
    pub(crate) fn try_grow_to(&mut self, bytes: usize) -> bool {
        let more = (bytes as u64).saturating_sub(self.bytes);
        let take = |free: u64| free.checked_sub(more);
        let granted = more == 0
            || self.quota.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok();
        self.bytes += if granted { more } else { 0 };
        granted
    }

    pub(crate) fn release(&mut self) {
        if self.bytes > 0 {
            self.quota.0.fetch_add(std::mem::take(&mut self.bytes), Ordering::Relaxed);
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.release();
    }
}
