//! The shared store's upkeep and figures.

use std::collections::{BTreeMap, HashSet};
use std::time::SystemTime;

use redis::{InfoDict, Value};

use super::Valkey;
use super::eviction::{Eviction, Kind};
use super::keys::META;
use super::registration::FORMAT;
use super::results::upload_chunk;
use super::script::{Command, script};
use crate::error::Result;
use crate::{Dropped, Recoveries, StoreStats, Upkeep, Volume, millis};

impl Upkeep for Valkey {
    fn sweep(&self, now: SystemTime) -> Result<usize> {
        let dropped = self.drop_batch(u64::MAX, now)?.total();
        let is_old = self.pool.registration.format() < FORMAT;
        Ok(dropped + usize::from(is_old && self.index_some_old_forms(now)?))
    }

    fn maintain(&self, now: SystemTime) -> Result<()> {
        let dir = self.spooler.dir();
        dir.sweep(now);
        self.cache.trim(now);
        self.pool.register()?;
        self.sweep(now)?;
        // A server that is full, or is only a replica, still answers reads.
        let probes =
            self.pool.partitions.iter().flat_map(|it| upload_chunk(&it.upload("probe"), 0, b""));
        self.pool.run_all::<Value>(probes)?;
        dir.probe()
    }

    fn prune(&self, now: SystemTime) -> Result<Dropped> {
        self.index_all_old_forms(now)?;
        Dropped::until_none(|| self.drop_batch(self.retention.forms_bytes, now))
    }

    fn format(&self) -> Result<Option<u32>> {
        self.pool.run_unregistered(Command::new("HGET", (META, "format")))
    }

    fn migrate(&self, now: SystemTime) -> Result<()> {
        self.raise_format(now)
    }

    fn stats(&self, now: SystemTime) -> Result<StoreStats> {
        let live = format!("({}", millis(now));
        let sessions: Vec<u64> = self.pool.run_on_each(|partition| {
            Command::new("ZCOUNT", (partition.sessions_by_expiry(), &live, "+inf"))
        })?;
        let format = self.pool.registration.format();
        Ok(StoreStats {
            format,
            needs_migration: format < FORMAT,
            results: Kind::Results.occupancy(&self.pool, self.retention.bytes)?,
            forms: Kind::Forms.occupancy(&self.pool, self.retention.forms_bytes)?,
            sessions: sessions.iter().sum(),
            volumes: self.volumes()?,
        })
    }

    fn recoveries(&self) -> Recoveries {
        self.pool.recoveries()
    }
}

impl Valkey {
    /// Drops one batch of each kind of entry.
    fn drop_batch(&self, forms_bytes: u64, now: SystemTime) -> Result<Dropped> {
        let keep = &HashSet::new();
        let evict = |kind, limit| Eviction { kind, limit, added: 0, keep }.run(&self.pool, now);
        Ok(Dropped {
            results: evict(Kind::Results, self.retention.bytes)?,
            forms: evict(Kind::Forms, forms_bytes)?,
            sessions: self.drop_expired_sessions(now)?,
            others: 0,
        })
    }

    /// Managed services forbid `CONFIG`, but `INFO` tells as much.
    fn volumes(&self) -> Result<Vec<Volume>> {
        let infos: Vec<InfoDict> = self
            .pool
            .run_on_each(|it| script!("server/info").call(it.meta(), ("server", "memory")))?;
        let limits = self.retention.bytes.saturating_add(self.retention.forms_bytes);
        // The allocator rounds each size up, and a result's cursors and indexes count towards no limit.
        let per_partition = (limits / infos.len() as u64).saturating_mul(3) / 2;
        let mut servers = BTreeMap::<Option<String>, (u64, &InfoDict)>::new();
        for info in &infos {
            servers.entry(info.get("run_id")).or_insert((0, info)).0 += per_partition;
        }
        let volume = |(needed, info): (u64, &InfoDict)| {
            // Buffers for replication and the log do not count towards `maxmemory`.
            let buffers = info.get("mem_not_counted_for_evict").unwrap_or(0);
            Some(Volume {
                used_bytes: info.get::<u64>("used_memory")?.saturating_sub(buffers),
                capacity_bytes: info.get("maxmemory").filter(|&bytes| bytes > 0),
                needed_bytes: Some(needed),
                eviction_policy: info.get("maxmemory_policy"),
            })
        };
        Ok(servers.into_values().filter_map(volume).collect())
    }
}
