//! Claude Code's hooks.

use std::ffi::OsString;
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::{Value, json};
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use crate::exit::Failure;
use crate::filter::ToolCall;
use crate::output::print;
use crate::settings::CommonArgs;
use crate::subprocess;

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    UserPromptSubmit {
        session_id: String,
        prompt: String,
    },
    PostToolUse {
        session_id: String,
        tool_name: String,
        tool_input: Value,
        tool_response: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Run a command of the Bash tool, and read no event
    #[arg(long, requires = "command")]
    shell: bool,
    /// The shell and its arguments, the last of which is Claude Code's script
    #[arg(last = true, requires = "shell")]
    command: Vec<OsString>,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: &Args) -> Result<ExitCode, Failure> {
    if args.shell {
        let script = args.command.last().map(|it| it.to_string_lossy()).unwrap_or_default();
        let session = std::env::var("CLAUDE_CODE_SESSION_ID").ok();
        let call = ToolCall { tool: "Bash", arguments: &script, session: session.as_deref() };
        return subprocess::run(super::open(io, common, Runtime::Claude)?, call, &args.command);
    }
    let event = super::read_event()?;
    let filter = super::open(io, common, Runtime::Claude)?;
    match event {
        Event::UserPromptSubmit { session_id, prompt } => filter.note_request(&session_id, &prompt),
        Event::PostToolUse { session_id, tool_name, tool_input, mut tool_response } => {
            let arguments = tool_input.to_string();
            let call =
                ToolCall { tool: &tool_name, arguments: &arguments, session: Some(&session_id) };
            if let Some(Value::String(content)) = tool_response.get_mut("content")
                && let Some(page) = filter.page(call, content.as_bytes(), false)
            {
                *content = page;
                print(json!({"hookSpecificOutput": {
                    "hookEventName": "PostToolUse",
                    "updatedToolOutput": tool_response,
                }}))?;
            }
        }
        Event::Other => {}
    }
    Ok(ExitCode::SUCCESS)
}
