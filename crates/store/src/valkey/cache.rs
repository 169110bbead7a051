//! Local copies of large results, so that each page after a replica's first costs only its own size.
//! The server alone says whether a result still exists, so any copy may be dropped at any time.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::directory::create_private;
use crate::{Payload, ResultId, StateDir};

/// A smaller result is fetched for each page.
const SMALLEST: u64 = 1024 * 1024;
const LIFETIME: Duration = Duration::from_mins(10);

#[derive(Debug)]
pub(super) struct Cache {
    dir: StateDir,
    capacity: u64,
}

impl Cache {
    pub(super) fn new(dir: StateDir, capacity: u64) -> Self {
        Self { dir, capacity }
    }

    pub(super) fn get(&self, id: ResultId, size: u64, now: SystemTime) -> Option<Payload> {
        let path = (size >= SMALLEST).then(|| self.path(id))?;
        File::open(&path).ok()?.set_modified(now).ok()?;
        Payload::stored(&path, size).ok()?
    }

    pub(super) fn keep(&self, id: ResultId, payload: &Payload, now: SystemTime) {
        let size = payload.len() as u64;
        let Some(room) = self.capacity.checked_sub(size).filter(|_| size >= SMALLEST) else {
            return;
        };
        self.trim_to(room, now);
        let kept = create_private(&self.dir.cache())
            .and_then(|()| payload.stage(&self.dir)?.place(&self.path(id)));
        if let Err(error) = kept {
            tracing::warn!(%error, "cannot cache a result");
        }
    }

    pub(super) fn trim(&self, now: SystemTime) {
        self.trim_to(self.capacity, now);
    }

    /// Keeps the most recently read that fit in `room`.
    fn trim_to(&self, room: u64, now: SystemTime) {
        let entries = fs::read_dir(self.dir.cache()).into_iter().flatten().flatten();
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        };
        let mut files: Vec<_> = entries.filter_map(describe).collect();
        files.sort_unstable();
        let mut total = 0;
        for (read_at, size, path) in files.into_iter().rev() {
            total += size;
            if total > room || read_at + LIFETIME <= now {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn path(&self, id: ResultId) -> PathBuf {
        self.dir.cache().join(id.to_string())
    }
}
