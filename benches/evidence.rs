//! How fast `auto` makes a first page: of synthetic logs, or of the files named as arguments.

use std::fmt::Write;
use std::hint::black_box;
use std::time::{Duration, Instant};
use std::{env, fs, io};

use weir_cut::{Cutter, Layout, LayoutOptions};
use weir_policy::{Cap, ViewName};

const PAGE: usize = 8192;
const RUNS: usize = 7;

fn main() -> io::Result<()> {
    let started = Instant::now();
    first_page(log(200, build_line).as_bytes(), 1);
    println!("{:32} {:6.2} ms", "first use, 200 lines", started.elapsed().as_secs_f64() * 1e3);

    let files: Vec<_> =
        env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    for file in &files {
        report(file.rsplit('/').next().unwrap_or(file), &fs::read(file)?);
    }
    if files.is_empty() {
        let build = log(400_000, build_line);
        report("CI log", build.as_bytes());
        report("CI log in a JSON string", serde_json::json!({"out": build}).to_string().as_bytes());
        let error = |n| format!("src/unit_{n}.c:{n}:9: error: use of undeclared identifier 'v{n}'");
        report("every line an error", log(400_000, error).as_bytes());
        let filler = log(400_000, |n| format!("record {n} went through stage {} in time", n % 7));
        report(
            "one error after filler",
            format!("{filler}error: late\n{}", &filler[..99_999]).as_bytes(),
        );
    }
    Ok(())
}

fn report(name: &str, source: &[u8]) {
    let megabytes = f64::from(u32::try_from(source.len()).unwrap_or(u32::MAX)) / 1e6;
    let speed = megabytes / first_page(source, RUNS).as_secs_f64();
    println!("{name:32} {speed:6.0} MB/s of {megabytes:.1} MB");
}

/// The best time of several.
fn first_page(source: &[u8], runs: usize) -> Duration {
    let layout =
        Layout::survey(source, &LayoutOptions { page_bytes: PAGE, ..LayoutOptions::default() });
    let cutter = Cutter::new(source, &layout, Cap { bytes: PAGE as u64, items: 100 });
    let time = |_| {
        let started = Instant::now();
        black_box(cutter.first(ViewName::Auto));
        started.elapsed()
    };
    (0..runs).map(time).min().unwrap_or_default()
}

fn log(lines: usize, line: impl Fn(usize) -> String) -> String {
    (0..lines).fold(String::new(), |mut log, n| {
        let _ = writeln!(log, "{}", line(n));
        log
    })
}

fn build_line(n: usize) -> String {
    let message = match n % 100 {
        0 => format!("src/unit_{n}.c:7:1: warning: unused variable 'count' [-Wunused-variable]"),
        1 => format!("ERROR worker {n} lost its connection to the queue"),
        2..20 => format!("\x1b[32m   Compiling\x1b[0m package-{n} v1.4.{}", n % 30),
        20..60 => format!("tests/storage/test_index.py::test_error_path[{n}] PASSED [ 41%]"),
        _ => format!("cc -O2 -Wall -Werror -Iinclude -c src/unit_{n}.c -o build/unit_{n}.o"),
    };
    format!("2026-03-01T10:20:{:02}.{n:07}Z {message}", n % 60)
}
