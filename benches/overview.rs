//! How fast the overview makes a first page of each kind of result, and how its time grows with size.

#[path = "../crates/cut/tests/overview/samples.rs"]
mod samples;

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use weir_cut::{Cutter, Hints, Layout, LayoutOptions};
use weir_policy::Cap;

use self::samples::{ABOUT, SAMPLES};

const PAGE_BYTES: usize = 8192;
const MEGABYTES: [u32; 2] = [10, 100];
const MIN_MB_PER_SECOND: f64 = 100.0;

/// Ten times the size may take this many times as long, and still count as linear.
const MAX_GROWTH: f64 = 13.0;

fn main() -> Result<()> {
    let mut missed = Vec::new();
    println!("{:16} {:>14} {:>14} {:>8}", "Kind", "10 MB", "100 MB", "Growth");
    for sample in SAMPLES {
        let mut seconds = Vec::new();
        for megabytes in MEGABYTES {
            let mut source = Vec::new();
            sample.write(megabytes as usize * 1_000_000, &mut source)?;
            seconds.push(best_time(&source).as_secs_f64());
        }
        let [small, large] = [0, 1].map(|at| f64::from(MEGABYTES[at]) / seconds[at]);
        let growth = seconds[1] / seconds[0];
        println!("{:16} {small:>9.0} MB/s {large:>9.0} MB/s {growth:>6.1} x", sample.name);
        if small.min(large) < MIN_MB_PER_SECOND || growth > MAX_GROWTH {
            missed.push(sample.name);
        }
    }
    ensure!(missed.is_empty(), "these kinds miss their targets: {}", missed.join(", "));
    Ok(())
}

/// The survey of the layout, which every view needs, is not timed.
fn best_time(source: &[u8]) -> Duration {
    let options = LayoutOptions { page_bytes: PAGE_BYTES, ..LayoutOptions::default() };
    let layout = Layout::survey(source, &options);
    let cutter = Cutter::new(source, &layout, Cap { bytes: PAGE_BYTES as u64, items: 500 });
    let time = |_| {
        let started = Instant::now();
        black_box(cutter.overview(&Hints::about(ABOUT)));
        started.elapsed()
    };
    (0..3).map(time).min().unwrap_or_default()
}
