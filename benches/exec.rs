//! What it costs to capture a command whose output fits, and fails if that is too much.
//!
//! Each round runs a shell's `echo` bare and through each way in, into a file as Claude Code does.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tempfile::TempDir;

const ROUNDS: usize = 300;
const LIMIT_MS: f64 = 10.0;

fn main() -> Result<()> {
    let weir = std::env::var_os("WEIR").map_or(env!("CARGO_BIN_EXE_weir").into(), PathBuf::from);
    let home = TempDir::new()?;
    let home = home.path();
    let command = |program: &Path, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(home).stdin(Stdio::null()).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH"));
        command.env("HOME", home).env("CLAUDE_CODE_SESSION_ID", "bench");
        command
    };
    // A cut makes the database, in which every later command looks up its session's level.
    time(home, &mut command(&weir, &["init", "claude"]))?;
    time(home, &mut command(&weir, &["exec", "--", "seq", "100000"]))?;

    let script = "echo fits && pwd -P >| cwd";
    let mut ways = [
        ("bash alone", command("bash".as_ref(), &["-c", script])),
        ("weir exec", command(&weir, &["exec", "--", "bash", "-c", script])),
        ("Claude Code's prefix", command(&home.join(".claude/weir-shell.sh"), &[script])),
    ]
    .map(|(name, command)| (name, command, Vec::new()));
    for _ in 0..ROUNDS {
        for (name, command, times) in &mut ways {
            times.push(time(home, command)?);
            ensure!(fs::read(home.join("out"))? == b"fits\n", "{name} changed the output");
        }
    }

    let medians = ways.map(|(name, _, mut times)| {
        times.sort();
        (name, times[ROUNDS / 2].as_secs_f64() * 1e3)
    });
    let added = medians.map(|(name, median)| {
        let added = median - medians[0].1;
        println!("{name:22} {median:5.1} ms, {added:4.1} ms added");
        added
    });
    ensure!(added.iter().all(|&ms| ms <= LIMIT_MS), "capturing adds more than {LIMIT_MS} ms");
    Ok(())
}

fn time(home: &Path, command: &mut Command) -> Result<Duration> {
    let output = File::create(home.join("out"))?;
    command.stderr(output.try_clone()?).stdout(output);
    let started = Instant::now();
    ensure!(command.status()?.success(), "{command:?} failed");
    Ok(started.elapsed())
}
