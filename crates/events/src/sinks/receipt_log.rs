//! Writes receipts in batches, off the request path.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use prometheus::IntCounter;
use weir_store::StateDir;

use super::Sink;
use crate::receipt::Receipt;

/// How long a receipt waits for others to share its write.
const LINGER: Duration = Duration::from_millis(25);

/// The most bytes that may wait. Past this, receipts are dropped and counted, and no request is held up.
const BACKLOG: usize = 8 * 1024 * 1024;

const FILE_NAME: &str = "receipts.jsonl";

/// How many rotated files are kept. `.1` is the newest.
const ROTATIONS: u32 = 4;

#[derive(Clone, Debug)]
pub enum Destination {
    /// `receipts.jsonl` in the state directory, rotated at this size.
    StateDir(StateDir, u64),
    /// This file, rotated at this size.
    File(PathBuf, u64),
    Stdout,
    /// Standard error, where standard output carries results.
    Stderr,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Durability {
    Cached,
    Synced,
}

#[derive(Debug)]
pub(crate) struct ReceiptLog(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Condvar,
    /// Held for the length of a write, so that batches stay in order.
    destination: Mutex<Destination>,
    dropped: IntCounter,
}

#[derive(Debug, Default)]
struct Queue {
    lines: Vec<u8>,
    count: u64,
    closed: bool,
}

impl ReceiptLog {
    pub(crate) fn start(destination: Destination, dropped: IntCounter) -> Self {
        let shared = Arc::new(Shared {
            queue: Mutex::default(),
            filled: Condvar::new(),
            destination: Mutex::new(destination),
            dropped,
        });
        let writer = Arc::clone(&shared);
        thread::spawn(move || {
            while writer.wait_for_work() {
                thread::sleep(LINGER);
                writer.flush();
            }
        });
        Self(shared)
    }
}

impl Sink for ReceiptLog {
    fn record(&self, receipt: &Receipt<'_>) {
        let mut queue = self.0.queue.lock();
        if queue.lines.len() >= BACKLOG {
            return self.0.dropped.inc();
        }
        serde_json::to_writer(&mut queue.lines, receipt).expect("a receipt has only string keys");
        queue.lines.push(b'\n');
        queue.count += 1;
        if queue.count == 1 {
            self.0.filled.notify_one();
        }
    }

    fn flush(&self) {
        self.0.flush();
    }

    fn record_durably(&self, receipt: &Receipt<'_>) -> io::Result<()> {
        let line = [serde_json::to_vec(receipt)?, vec![b'\n']].concat();
        self.0.flush();
        self.0.destination.lock().write(&line, Durability::Synced)
    }
}

impl Drop for ReceiptLog {
    fn drop(&mut self) {
        self.0.flush();
        self.0.queue.lock().closed = true;
        self.0.filled.notify_one();
    }
}

impl Shared {
    fn wait_for_work(&self) -> bool {
        let mut queue = self.queue.lock();
        self.filled.wait_while(&mut queue, |queue| queue.count == 0 && !queue.closed);
        !queue.closed
    }

    fn flush(&self) {
        let destination = self.destination.lock();
        let (lines, count) = {
            let mut queue = self.queue.lock();
            // The next batch is likely to be as large, and growing to that by steps would copy it.
            let next = Vec::with_capacity(queue.lines.len());
            (std::mem::replace(&mut queue.lines, next), std::mem::take(&mut queue.count))
        };
        if count > 0
            && let Err(error) = destination.write(&lines, Durability::Cached)
        {
            tracing::error!(%error, count, "cannot write receipts");
            self.dropped.inc_by(count);
        }
    }
}

impl Destination {
    /// Fails if receipts could not be written here.
    pub fn check(&self) -> io::Result<()> {
        self.write(b"", Durability::Cached)
    }

    /// The files that may hold receipts, the oldest first. A stream has none.
    pub fn files(&self) -> Vec<PathBuf> {
        let path = match self {
            Self::StateDir(dir, _) => dir.path().join(FILE_NAME),
            Self::File(path, _) => path.clone(),
            Self::Stdout | Self::Stderr => return Vec::new(),
        };
        (1..=ROTATIONS).rev().map(|number| rotated(&path, number)).chain([path.clone()]).collect()
    }

    fn write(&self, lines: &[u8], durability: Durability) -> io::Result<()> {
        match self {
            Self::StateDir(dir, limit) => append(
                &dir.prepare(FILE_NAME).map_err(io::Error::other)?,
                lines,
                *limit,
                durability,
            ),
            Self::File(path, limit) => append(path, lines, *limit, durability),
            Self::Stdout => io::stdout().write_all(lines),
            Self::Stderr => io::stderr().write_all(lines),
        }
    }
}

/// Opens the file anew for each batch, and under a lock, because other processes may share it.
fn append(path: &Path, mut lines: &[u8], limit: u64, durability: Durability) -> io::Result<()> {
    loop {
        let mut file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
        if !file.metadata()?.is_file() {
            return file.write_all(lines);
        }
        file.lock()?;
        let size = file.metadata()?.len();
        if !is_at(&file, path)? {
            continue;
        }
        let (batch, rest) = lines.split_at(whole_lines_within(lines, limit.saturating_sub(size)));
        if size > 0 && size + batch.len() as u64 > limit && !batch.is_empty() {
            rotate(path)?;
            continue;
        }
        // A full disk must not leave half a line for the next batch to run into.
        file.write_all(batch).inspect_err(|_| drop(file.set_len(size)))?;
        if durability == Durability::Synced {
            file.sync_data()?;
        }
        if rest.is_empty() {
            return Ok(());
        }
        lines = rest;
    }
}

/// The length of the leading lines that fit in `room`, or else of the first.
fn whole_lines_within(lines: &[u8], room: u64) -> usize {
    let fitting = &lines[..lines.len().min(usize::try_from(room).unwrap_or(usize::MAX))];
    let is_end = |&byte: &u8| byte == b'\n';
    let end = fitting.iter().rposition(is_end).or_else(|| lines.iter().position(is_end));
    end.map_or(lines.len(), |end| end + 1)
}

/// Whether `path` still names `file`, which another process may have rotated away.
fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let opened = file.metadata()?.ino();
    Ok(fs::metadata(path).is_ok_and(|current| current.ino() == opened))
}

fn rotate(path: &Path) -> io::Result<()> {
    for number in (1..ROTATIONS).rev() {
        let _ = fs::rename(rotated(path, number), rotated(path, number + 1));
    }
    fs::rename(path, rotated(path, 1))
}

fn rotated(path: &Path, number: u32) -> PathBuf {
    path.with_added_extension(number.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rotation_keeps_the_newest_files_and_whole_lines() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("receipts.jsonl");
        for number in 10..24 {
            append(&path, format!("{number}\n").as_bytes(), 6, Durability::Cached).unwrap();
        }
        let read = |name: &str| fs::read_to_string(dir.path().join(name)).unwrap();
        assert_eq!(read("receipts.jsonl"), "22\n23\n");
        assert_eq!(read("receipts.jsonl.1"), "20\n21\n");
        assert_eq!(read("receipts.jsonl.4"), "14\n15\n");
        assert_eq!(dir.path().read_dir().unwrap().count(), 5);
    }
}
