//! Samples a process's memory.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

/// The highest `RssAnon` of a process, in KiB, while `work` runs.
pub(crate) fn watch(pid: u32, work: impl FnOnce() -> Result<()>) -> Result<u32> {
    let sample = || {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status.split_once("RssAnon:")?.1.split_whitespace().next()?.parse().ok()
    };
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let sampler = scope.spawn(|| {
            let mut peak = 0;
            while !done.load(Ordering::Relaxed) {
                peak = peak.max(sample().unwrap_or(0));
                thread::sleep(Duration::from_millis(1));
            }
            peak
        });
        let outcome = work();
        done.store(true, Ordering::Relaxed);
        outcome.map(|()| sampler.join().expect("the sampler does not panic"))
    })
}
