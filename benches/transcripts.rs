//! Replays 1 GB of transcripts through the real binary, and fails if memory grows with their number.
//!
//! `BENCH_TRANSCRIPT_MB` sets another size.

#[path = "support/rss.rs"]
mod rss;

use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

/// The most that the peak may rise when there are eight times as many transcripts.
const GROWTH_KIB: u32 = 16 * 1024;
const CALLS: usize = 20;

/// A session of Claude Code's. One result in ten is large, and each is quoted by the next call.
fn session(number: usize) -> Result<String> {
    let mut events = String::new();
    let mut add = |role: &str, content: Value, copy: &str| {
        let message = json!({"role": role, "content": content});
        writeln!(events, "{}", json!({"type": role, "message": message, "toolUseResult": copy}))
    };
    add("user", "Find the slow job.".into(), "")?;
    for call in 0..CALLS {
        let (id, lines) = (format!("c{call}"), if call % 10 == 3 { 1500 } else { 60 });
        let command = format!("jobs --after job_{number}_{}_40", call.saturating_sub(1));
        let line =
            |n| format!("12:00:00 INFO worker {} finished job_{number}_{call}_{n}\n", n % 16);
        let output: String = (0..lines).map(line).collect();
        let call =
            json!({"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}});
        add("assistant", json!([call]), "")?;
        add(
            "user",
            json!([{"type": "tool_result", "tool_use_id": id, "content": output}]),
            &output,
        )?;
    }
    Ok(events)
}

/// Replays the `sessions` in `home`, and returns the peak of memory in KiB.
fn replay(home: &Path, sessions: usize, bytes: usize) -> Result<u32> {
    let binary = env::var_os("WEIR").unwrap_or_else(|| env!("CARGO_BIN_EXE_weir").into());
    let (start, mut command) = (Instant::now(), Command::new(binary));
    command.args(["replay", "--transcripts", "sessions", "--out", "report", "--json"]);
    let child = command.current_dir(home).stdout(Stdio::piped()).spawn()?;
    let peak = rss::watch(child.id(), || {
        let summary: Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
        ensure!(summary["totals"]["cases"] == sessions * CALLS, "results were lost");
        Ok(())
    })?;
    let (megabytes, seconds) = (bytes / 1_000_000, start.elapsed().as_secs());
    println!("{megabytes} MB in {sessions} sessions: {seconds} s, {} MiB", peak / 1024);
    Ok(peak)
}

fn main() -> Result<()> {
    let megabytes =
        env::var("BENCH_TRANSCRIPT_MB").map_or(Ok(1000), |size| size.parse::<usize>())?;
    let home = tempfile::tempdir()?;
    fs::create_dir(home.path().join("sessions"))?;
    let (mut sessions, mut bytes) = (0, 0);
    let mut peak_at = |size: usize| {
        while bytes < size {
            let events = session(sessions)?;
            fs::write(home.path().join(format!("sessions/{sessions}.jsonl")), &events)?;
            (sessions, bytes) = (sessions + 1, bytes + events.len());
        }
        replay(home.path(), sessions, bytes)
    };
    let (few, all) = (peak_at(megabytes * 125_000)?, peak_at(megabytes * 1_000_000)?);
    ensure!(all <= few + GROWTH_KIB, "memory grew from {few} KiB to {all} KiB");
    Ok(())
}
