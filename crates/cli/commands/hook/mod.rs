//! `weir hook`: what a runtime calls, with one module for each runtime's protocol.

mod claude;
mod codex;
mod event;
mod gemini;
mod mcp_server;
mod opencode;

use std::process::ExitCode;

use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use self::event::read_event;
use crate::exit::Failure;
use crate::filter::Filter;
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    runtime: Hook,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Subcommand)]
enum Hook {
    /// Claude Code's hooks and shell prefix
    Claude(claude::Args),
    /// Codex's hook and shell start-up file
    Codex(codex::Args),
    /// Gemini CLI's hooks
    Gemini(gemini::Args),
    /// Weir's plugin for OpenCode
    #[command(name = "opencode")]
    OpenCode(opencode::Args),
}

pub(crate) fn run(io: Blocking, args: Args) -> Result<ExitCode, Failure> {
    let Args { runtime, common } = args;
    match runtime {
        Hook::Claude(args) => claude::run(io, &common, &args),
        Hook::Codex(args) => codex::run(io, &common, &args),
        Hook::Gemini(args) => gemini::run(io, &common, args),
        Hook::OpenCode(args) => opencode::run(io, &common, &args),
    }
}

/// The runtime's filter. A broken setting must not stop the agent or lift its cap, so the runtime's
/// built-in policy then applies. `weir doctor` names the fault.
fn open(io: Blocking, common: &CommonArgs, runtime: Runtime) -> Result<Filter, Failure> {
    Filter::open(io, common, Some(runtime)).or_else(|_| {
        let plain = CommonArgs { state_dir: common.state_dir.clone(), ..CommonArgs::default() };
        Filter::open(io, &plain, Some(runtime))
    })
}

/// The `hook` subcommand, with no variable read except that of the state directory. It serves where a
/// variable has a bad value, for the reason that [`open`] gives.
pub(crate) fn without_variables(hook: clap::Command) -> clap::Command {
    hook.mut_args(|arg| {
        let is_set = arg.get_env().and_then(std::env::var_os).is_some_and(|it| !it.is_empty());
        if arg.get_id() == "state_dir" && is_set { arg } else { arg.env(None) }
    })
}
