//! Claude Code's hooks, and the shell prefix that its Bash tool runs every command through.

mod post_tool_use;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;
use serde::Deserialize;
use serde_json::json;
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use self::post_tool_use::PostToolUse;
use super::event::UserRequest;
use crate::exit::Failure;
use crate::filter::ToolCall;
use crate::output::print;
use crate::settings::CommonArgs;
use crate::subprocess;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Run a command of the Bash tool, and read no event
    #[arg(long, requires = "command")]
    shell: bool,
    /// The shell and its arguments, the last of which is Claude Code's script
    #[arg(last = true, requires = "shell")]
    command: Vec<OsString>,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    UserPromptSubmit(UserRequest),
    PostToolUse(PostToolUse),
    #[serde(other)]
    Other,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: &Args) -> Result<ExitCode, Failure> {
    if args.shell {
        return run_shell(io, common, &args.command);
    }
    let event = super::read_event()?;
    let filter = super::open(io, common, Runtime::Claude)?;
    match event {
        Event::UserPromptSubmit(request) => request.note(&filter),
        Event::PostToolUse(event) => {
            if let Some(output) = event.replacement(&filter) {
                let answer = json!({"hookEventName": "PostToolUse", "updatedToolOutput": output});
                print(json!({"hookSpecificOutput": answer}))?;
            }
        }
        Event::Other => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn run_shell(io: Blocking, common: &CommonArgs, shell: &[OsString]) -> Result<ExitCode, Failure> {
    // Bash writes to a file. Monitor reads a socket, and makes an event of each line for as long as
    // its command runs, so it has no one result to cap.
    if !subprocess::stdout_is_socket()
        && let Ok(filter) = super::open(io, common, Runtime::Claude)
    {
        let script = shell.last().map(|script| script.to_string_lossy()).unwrap_or_default();
        let (line, session) = (command_line(&script), std::env::var("CLAUDE_CODE_SESSION_ID").ok());
        let call = ToolCall {
            tool: Runtime::Claude.shell_tool(),
            arguments: &line,
            session: session.as_deref(),
        };
        return subprocess::run(filter, call, shell);
    }
    let (program, arguments) = shell.split_first().context("name the shell after --")?;
    Err(Command::new(program).args(arguments).exec()).context("cannot run the shell")?
}

/// The agent's command in Claude Code's script, whose other words would misdirect the overview.
fn command_line(script: &str) -> String {
    let words = shlex::split(script).unwrap_or_default();
    let evaluated = words.windows(2).rfind(|pair| pair[0] == "eval").map(|pair| pair[1].clone());
    evaluated.unwrap_or_else(|| script.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_found_in_the_script() {
        let script = "source 'a b.sh' && { 'eval' 'unset x'; } && eval 'grep '\"'\"'a b'\"'\"' .' \
                      < /dev/null && pwd -P >| /tmp/cwd";
        assert_eq!(command_line(script), "grep 'a b' .");
        assert_eq!(command_line("make && pwd -P >| cwd"), "make && pwd -P >| cwd");
    }
}
