//! What a store holds, and whether what is under it can hold that much.

use serde::Serialize;

/// A volume that is fuller than this is nearly full.
const NEARLY_FULL: f64 = 0.9;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StoreStats {
    pub format: u32,
    /// Whether [`Upkeep::migrate`](crate::Upkeep::migrate) would raise the format.
    pub needs_migration: bool,
    pub results: Occupancy,
    pub forms: Occupancy,
    /// How many sessions are live.
    pub sessions: u64,
    /// The disk of the embedded store, or each primary that tells of its memory.
    pub volumes: Vec<Volume>,
}

/// The entries of one kind, including any that have expired and are not yet dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Occupancy {
    pub count: u64,
    /// What the entries count towards `limit`.
    pub bytes: u64,
    pub limit: u64,
    /// How many entries any process has dropped to make room, since the store was created.
    pub evicted: u64,
}

/// A file system or a server's memory, which other programs may share.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Volume {
    pub used_bytes: u64,
    /// `None` for a server with no `maxmemory`.
    pub capacity_bytes: Option<u64>,
    /// What a server would need if the store reached its limits.
    pub needed_bytes: Option<u64>,
    /// A server's `maxmemory-policy`.
    pub eviction_policy: Option<String>,
}

impl StoreStats {
    /// What an operator should change, each with its remedy. The words stay the same while a fault does.
    pub fn warnings(&self) -> Vec<String> {
        let migration = self.needs_migration.then(|| {
            "the store has an older format, in which first forms are not compressed; \
             once no older release uses it, run `weir store migrate`"
                .to_owned()
        });
        let mut warnings: Vec<_> = self.volumes.iter().flat_map(Volume::warnings).collect();
        warnings.sort_unstable();
        warnings.dedup();
        warnings.extend(migration);
        warnings
    }
}

impl Volume {
    /// The share of the capacity that is used.
    #[expect(clippy::cast_precision_loss, reason = "a ratio need not be exact")]
    pub fn fill(&self) -> Option<f64> {
        self.capacity_bytes.map(|capacity| self.used_bytes as f64 / capacity.max(1) as f64)
    }

    /// Whether the server deletes keys of its own accord when it is full.
    pub fn evicts(&self) -> bool {
        self.eviction_policy.as_ref().is_some_and(|policy| policy != "noeviction")
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let evicts = self.eviction_policy.as_ref().filter(|_| self.evicts()).map(|policy| {
            format!(
                "the store's server has `maxmemory-policy {policy}`, so when it is full it deletes \
                 Weir's keys unannounced; set `maxmemory-policy noeviction`"
            )
        });
        let sizes = self.capacity_bytes.zip(self.needed_bytes);
        let is_small = sizes.filter(|(capacity, needed)| capacity < needed).map(|(has, needs)| {
            let [has, needs] = [has, needs].map(|bytes| bytes.div_ceil(1 << 20));
            format!(
                "the store's server has a `maxmemory` of {has} MiB, and Weir's limits need {needs} MiB; \
                 raise `maxmemory`, or lower limits.store_bytes and limits.forms_bytes"
            )
        });
        let is_full = self.fill().is_some_and(|fill| fill > NEARLY_FULL).then(|| {
            "the store is nearly out of room; give it more, or lower limits.store_bytes and \
             limits.forms_bytes and run `weir store prune`"
                .to_owned()
        });
        [evicts, is_small, is_full].into_iter().flatten()
    }
}
