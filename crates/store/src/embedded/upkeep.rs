//! The embedded store's upkeep and figures.

use std::time::SystemTime;

use super::Embedded;
use super::database::count;
use super::eviction::{delete_expired, evict_forms, evict_results, form_bytes};
use super::schema::{self, FORMAT};
use crate::error::Result;
use crate::{Dropped, Occupancy, Recoveries, StoreStats, Upkeep, Volume, millis};

impl Upkeep for Embedded {
    fn sweep(&self, now: SystemTime) -> Result<usize> {
        self.drop_batch(u64::MAX, now).map(Dropped::total)
    }

    fn maintain(&self, now: SystemTime) -> Result<()> {
        self.dir.probe()?;
        self.database.check()?;
        self.sweep(now)?;
        self.sweep_if_due(now);
        Ok(())
    }

    fn prune(&self, now: SystemTime) -> Result<Dropped> {
        let dropped = Dropped::until_none(|| self.drop_batch(self.retention.forms_bytes, now))?;
        self.sweep_files(0, usize::MAX, now)?;
        self.database.shrink()?;
        Ok(dropped)
    }

    fn format(&self) -> Result<Option<u32>> {
        self.database.format()
    }

    fn migrate(&self, _: SystemTime) -> Result<()> {
        self.database.write(|db| schema::raise(db, FORMAT))
    }

    fn stats(&self, now: SystemTime) -> Result<StoreStats> {
        self.database.read(|db| {
            let sql = "SELECT (SELECT count(*) FROM results), bytes, evicted_results,
                              form_count, evicted_forms,
                              (SELECT count(*) FROM sessions WHERE expires_at > ?) FROM totals";
            let [results, bytes, evicted_results, forms, evicted_forms, sessions] =
                db.prepare_cached(sql)?.query_row([millis(now)], |row| {
                    let mut columns = [0; 6];
                    for (index, column) in columns.iter_mut().enumerate() {
                        *column = count(row, index)?;
                    }
                    Ok(columns)
                })?;
            let format = schema::format(db)?;
            Ok(StoreStats {
                format,
                needs_migration: format < FORMAT,
                results: Occupancy {
                    count: results,
                    bytes,
                    limit: self.retention.bytes,
                    evicted: evicted_results,
                },
                forms: Occupancy {
                    count: forms,
                    bytes: form_bytes(db)?,
                    limit: self.retention.forms_bytes,
                    evicted: evicted_forms,
                },
                sessions,
                volumes: self.disk().into_iter().collect(),
            })
        })
    }

    fn recoveries(&self) -> Recoveries {
        Recoveries { reconnects: 0, resets: self.database.resets() }
    }
}

impl Embedded {
    /// Drops one batch from each table.
    fn drop_batch(&self, forms_bytes: u64, now: SystemTime) -> Result<Dropped> {
        let (results, dropped) = self.database.write(|db| {
            let results = evict_results(db, (self.retention.bytes, 0), |_| false, now)?;
            let dropped = Dropped {
                results: results.len(),
                forms: evict_forms(db, (forms_bytes, 0), |_| false, now)?,
                sessions: delete_expired(db, "sessions", now)?,
                others: delete_expired(db, "notes", now)? + delete_expired(db, "tallies", now)?,
            };
            Ok((results, dropped))
        })?;
        self.unlink(&results);
        Ok(dropped)
    }

    /// As `df` does, this leaves out the blocks that only root may use.
    fn disk(&self) -> Option<Volume> {
        let disk = rustix::fs::statvfs(self.dir.path()).ok()?;
        let used_bytes = disk.f_blocks.saturating_sub(disk.f_bfree) * disk.f_frsize;
        let capacity_bytes = Some(used_bytes + disk.f_bavail * disk.f_frsize);
        Some(Volume { used_bytes, capacity_bytes, needed_bytes: None, eviction_policy: None })
    }
}
