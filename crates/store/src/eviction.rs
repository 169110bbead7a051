//! How much one call drops. Both backends follow this rule, for results and for forms.

/// The most entries of one kind that a call drops for the sake of later calls, so that no call pays for a
/// whole backlog.
pub(crate) const SWEEP_BATCH: u32 = 64;

/// The bytes by which a store is over its limit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Excess {
    bytes: u64,
    /// The part that this call has added, and must free however many entries that takes.
    own: u64,
    /// How many more entries the call may drop for the rest.
    batch: u32,
}

impl Excess {
    /// `total` includes the bytes that this call has `added`.
    pub(crate) fn new(total: u64, limit: u64, added: u64) -> Self {
        Self { bytes: total.saturating_sub(limit), own: added, batch: SWEEP_BATCH }
    }

    /// The same call, once other processes have changed the total.
    pub(crate) fn with_total(self, total: u64, limit: u64) -> Self {
        Self { bytes: total.saturating_sub(limit), ..self }
    }

    /// Whether the call should drop another entry.
    pub(crate) fn remains(self) -> bool {
        self.bytes > 0 && (self.own > 0 || self.batch > 0)
    }

    pub(crate) fn free(&mut self, size: u64) {
        self.bytes = self.bytes.saturating_sub(size);
        self.own = self.own.saturating_sub(size);
        self.batch = self.batch.saturating_sub(1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_frees_what_it_added_and_one_batch_at_most_of_the_rest() {
        for (total, added, expected) in
            [(1000, 500, 0), (1011, 500, 2), (9000, 0, 64), (9000, 15, 64), (9000, 1000, 100)]
        {
            let (mut excess, mut dropped) = (Excess::new(total, 1000, added), 0);
            while excess.remains() {
                excess.free(10);
                dropped += 1;
            }
            assert_eq!(dropped, expected, "{total} {added}");
        }
    }
}
