//! The other end of Weir's plugin for OpenCode. The plugin sends one event, and what Weir prints, if
//! anything, replaces the tool's output. A shell that the plugin starts under Weir comes here too.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use serde::Deserialize;
use serde_json::Value;
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use super::event::arguments;
use crate::exit::Failure;
use crate::filter::{Filter, ToolCall};
use crate::output::emit;
use crate::settings::CommonArgs;
use crate::subprocess;

const SHELL: &str = Runtime::OpenCode.shell_tool();

/// Opens what OpenCode appends to the output of a command that it has stopped.
const STOPPED: &str = "\n\n<shell_metadata>\n";

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// The session that runs the command
    #[arg(long, value_name = "ID", requires = "command")]
    session: Option<String>,
    /// The shell and its arguments, the last of which is the model's command [default: read an event]
    #[arg(last = true)]
    command: Vec<OsString>,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    Request { session: String, text: String },
    Result(ToolResult),
}

#[derive(Deserialize)]
struct ToolResult {
    session: String,
    tool: String,
    #[serde(default)]
    args: Value,
    output: String,
    /// A command's exit code. One that was stopped has none.
    exit: Option<i32>,
    /// The file with the whole output, if OpenCode has cut `output`.
    saved: Option<PathBuf>,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: &Args) -> Result<ExitCode, Failure> {
    let filter = super::open(io, common, Runtime::OpenCode)?;
    if let Some(script) = args.command.last() {
        let script = script.to_string_lossy();
        let call = ToolCall { tool: SHELL, arguments: &script, session: args.session.as_deref() };
        return subprocess::run(filter, call, &args.command);
    }
    match super::read_event()? {
        Event::Request { session, text } => filter.note_request(&session, &text),
        Event::Result(result) => emit(result.replacement(&filter)?.unwrap_or_default().as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}

impl ToolResult {
    fn replacement(&self, filter: &Filter) -> anyhow::Result<Option<String>> {
        let is_shell = self.tool == SHELL;
        let arguments = arguments(&self.args, is_shell);
        let session = Some(self.session.as_str());
        let mut call = filter.admit(ToolCall { tool: &self.tool, arguments: &arguments, session });

        let stopped_at = self.output.rfind(STOPPED).filter(|_| is_shell && self.exit.is_none());
        let (output, why_stopped) = self.output.split_at(stopped_at.unwrap_or(self.output.len()));
        // If the file is gone, what OpenCode kept is still held to the cap.
        match self.saved.as_ref().and_then(|path| File::open(path).ok()) {
            Some(file) => call.read_from(file).context("cannot read OpenCode's saved output")?,
            None => call.write(output.as_bytes()),
        }

        let failed = is_shell && self.exit != Some(0);
        Ok(call.finish(failed, 0).reply.map(|reply| reply.page.body + why_stopped))
    }
}
