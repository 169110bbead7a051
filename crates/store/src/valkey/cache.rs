//! Local copies of large results, so that each page after a replica's first costs only its own size.
//! The server alone says whether a result still exists, so any copy may be dropped at any time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::directory::{create_private, files};
use crate::error::Result;
use crate::{Payload, ResultId, StateDir};

/// A smaller result is fetched for each page.
const MIN_BYTES: u64 = 1024 * 1024;
const LIFETIME: Duration = Duration::from_mins(10);

#[derive(Debug)]
pub(super) struct Cache {
    dir: StateDir,
    capacity: u64,
    /// Lets parallel reads of one result share a download.
    locks: [Mutex<()>; 32],
}

impl Cache {
    pub(super) fn new(dir: StateDir, capacity: u64) -> Self {
        Self { dir, capacity, locks: Default::default() }
    }

    /// The cached copy, or else the result of `download`, which is then cached.
    pub(super) fn get_or_download(
        &self,
        id: ResultId,
        size: u64,
        now: SystemTime,
        download: impl FnOnce() -> Result<Option<Payload>>,
    ) -> Result<Option<Payload>> {
        if size < MIN_BYTES {
            return download();
        }
        let _guard = self.locks[usize::from(id.0[0]) % self.locks.len()].lock();
        if let Some(copy) = self.get(id, size, now) {
            return Ok(Some(copy));
        }
        Ok(download()?.inspect(|payload| self.insert(id, payload, now)))
    }

    fn get(&self, id: ResultId, size: u64, now: SystemTime) -> Option<Payload> {
        let path = self.path(id);
        File::open(&path).ok()?.set_modified(now).ok()?;
        Payload::stored(&path, size).ok()?
    }

    fn insert(&self, id: ResultId, payload: &Payload, now: SystemTime) {
        let size = payload.len() as u64;
        let Some(max_bytes) = self.capacity.checked_sub(size) else { return };
        self.trim_to(max_bytes, now);
        let stored = create_private(&self.dir.cache())
            .and_then(|()| payload.stage(&self.dir)?.persist(&self.path(id)));
        if let Err(error) = stored {
            tracing::warn!(%error, "cannot cache a result");
        }
    }

    pub(super) fn trim(&self, now: SystemTime) {
        self.trim_to(self.capacity, now);
    }

    /// Keeps the most recently read copies that fit in `max_bytes`.
    fn trim_to(&self, max_bytes: u64, now: SystemTime) {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = files(&self.dir.cache()).filter_map(describe).collect();
        files.sort_unstable();
        let mut total = 0;
        for (read_at, size, path) in files.into_iter().rev() {
            total += size;
            if total > max_bytes || read_at + LIFETIME <= now {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, id: ResultId) -> PathBuf {
        self.dir.cache().join(id.to_string())
    }
}
