//! Codex's shell start-up file, and its hook for the user's request.

use std::ffi::OsString;
use std::process::ExitCode;

use serde::Deserialize;
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use super::event::UserRequest;
use crate::exit::Failure;
use crate::filter::ToolCall;
use crate::settings::CommonArgs;
use crate::subprocess;

/// A page of JSON is valid JSON, which a script would take for the whole. This makes its parse fail.
const SCRIPT_HEADING: &str = "[weir: This is a page, not the command's whole output.]\n";

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    UserPromptSubmit(UserRequest),
    #[serde(other)]
    Other,
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The shell and its arguments, the last of which is Codex's script [default: read an event]
    #[arg(last = true)]
    command: Vec<OsString>,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: &Args) -> Result<ExitCode, Failure> {
    let filter = super::open(io, common, Runtime::Codex)?;
    if let Some(script) = args.command.last() {
        let script = script.to_string_lossy();
        let command = wrapped_command(&script);
        // Sub-agents share this id, and so the user's request.
        let session = std::env::var("CODEX_SESSION_ID").ok();
        let call = ToolCall {
            tool: Runtime::Codex.shell_tool(),
            arguments: command.as_deref().unwrap_or(&script),
            session: session.as_deref(),
        };
        let heading = if is_called_from_script() { SCRIPT_HEADING } else { "" };
        return subprocess::run_with_heading(filter, call, &args.command, heading);
    }
    if let Event::UserPromptSubmit(request) = super::read_event()? {
        request.note(&filter);
    }
    Ok(ExitCode::SUCCESS)
}

/// A direct call has the provider's id. Codex makes one up for a call from the model's JavaScript.
fn is_called_from_script() -> bool {
    std::env::var("CODEX_TOOL_CALL_ID").is_ok_and(|id| id.starts_with("exec-"))
}

/// The model's command, if `script` is the one with which Codex restores a snapshot of the login
/// shell. That script has some 30 kB of set-up, and then `exec 'SHELL' -c 'COMMAND'`.
fn wrapped_command(script: &str) -> Option<String> {
    let (_, last_command) = script.strip_prefix("__CODEX_SNAPSHOT")?.split_once("\n\nexec ")?;
    shlex::split(last_command)?.pop()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_taken_out_of_a_snapshot_script() {
        let script = "__CODEX_SNAPSHOT_OVERRIDE_0=\"${PATH-}\"\n\n\
                      exec '/bin/bash' -c 'echo \"it'\"'\"'s\"\n\nexec make'";
        assert_eq!(wrapped_command(script).as_deref(), Some("echo \"it's\"\n\nexec make"));
    }

    #[test]
    fn a_plain_command_is_not_taken_apart() {
        assert_eq!(wrapped_command("cd src\n\nexec make test"), None);
    }
}
