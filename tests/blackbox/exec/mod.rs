//! `weir exec`: a command that behaves as before, with its output within the cap.

mod finished;
mod hooks;
mod running;
mod signals;

use std::process::Stdio;

use tokio::process::Command;

use crate::support::Home;
use crate::support::samples::log;

const ERROR: &str = "error[E0308]: mismatched types";

/// A home with `big.log`, which has [`ERROR`] in its middle.
fn home_with_log() -> Home {
    let home = Home::with_policy(serde_json::json!({"default": {"view": "overview"}}));
    home.write("big.log", format!("{}{ERROR}\n{}last line\n", log(2000), log(2000)));
    home
}

/// `weir exec` of a shell script, under the home's policy.
fn exec(home: &Home, script: &str) -> Command {
    let mut command = home.command("exec --policy policy.json -- sh -c");
    command.arg(script).env("TMPDIR", home.path(""));
    command
}

/// A shell script in the home, which finds the binary in `$WEIR`.
fn shell(home: &Home, script: &str) -> Command {
    let weir = home.command("exec");
    let mut command = Command::new("sh");
    command.args(["-c", script]).current_dir(home.path("")).env_clear().kill_on_drop(true);
    command.envs(weir.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.env("WEIR", weir.as_std().get_program()).env("TMPDIR", home.path(""));
    command.env("PATH", std::env::var_os("PATH").unwrap());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Sends both streams of `command` to the home's file `out`, as Claude Code does.
fn into_file<'a>(home: &Home, command: &'a mut Command) -> &'a mut Command {
    let file = std::fs::File::create(home.path("out")).unwrap();
    command.stderr(Stdio::from(file.try_clone().unwrap())).stdout(file)
}
