//! `weir exec`: runs a command, and holds its output to the budget.

use std::ffi::OsString;
use std::process::ExitCode;

use weir_pipeline::Blocking;

use crate::exit::Failure;
use crate::filter::{Filter, ToolCall};
use crate::settings::CommonArgs;
use crate::subprocess;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The tool whose rule applies
    #[arg(long, value_name = "NAME", default_value = "exec")]
    tool: String,
    /// The session whose pressure and exemptions apply
    #[arg(long, env = "WEIR_SESSION", value_name = "ID")]
    session: Option<String>,
    /// The command and its arguments. No shell reads them
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<ExitCode, Failure> {
    let Args { tool, session, command, common } = args;
    let filter = Filter::open(io, &common, None)?;
    let line = command.join(" ".as_ref());
    let call =
        ToolCall { tool: &tool, arguments: &line.to_string_lossy(), session: session.as_deref() };
    subprocess::run(filter, call, &command)
}
