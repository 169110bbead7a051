//! The `weir` command.

mod allocator;
mod builtin;
mod capture;
mod commands;
mod executor;
mod exit;
mod extractor;
mod files;
mod filter;
mod help;
mod installation;
mod layout;
mod logging;
mod output;
mod proxy;
mod remote;
mod savings;
mod sessions;
mod settings;
mod subprocess;
mod view;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use tracing::level_filters::LevelFilter;
use weir_pipeline::Blocking;

/// Holds an AI agent's tool results to a budget, and keeps the rest reachable
#[derive(Debug, Parser)]
#[command(name = "weir", version, max_term_width = 100)]
enum Command {
    /// Watch the proxy cut a sample tool's result and serve the rest
    Demo(commands::demo::Args),
    /// Wire Weir into Claude Code, Codex, OpenCode or Gemini CLI
    Init(commands::init::Args),
    /// Check the runtimes' wiring, the store and the policy
    Doctor(commands::doctor::Args),
    /// Run the proxy, in front of tools, MCP servers or model providers
    Serve(commands::serve::Args),
    /// Log in to the MCP server behind a route, with OAuth
    Login(commands::login::Args),
    /// Start an agent, meter its tokens and budget its sub-agents
    Run(commands::run::Args),
    /// Run a stdio MCP server, and hold its results to the budget
    Mcp(commands::mcp::Args),
    /// Hold a file, or standard input, to the budget
    Cut(commands::cut::Args),
    /// Run a command, and hold its output to the budget
    Exec(commands::exec::Args),
    #[command(hide = true)]
    Drain(subprocess::drain::Args),
    /// Filter a runtime's tool output; `weir init` wires this in
    Hook(commands::hook::Args),
    /// Read the rest of a cut result, or query it
    Read(commands::read::Args),
    /// Show what was cut, by tool
    Stats(commands::stats::Args),
    /// Write the metrics of hooks and commands for the node exporter
    Metrics(commands::metrics::Args),
    /// Look at sessions, and pause and resume them
    Session(commands::session::Args),
    /// Show a session's sub-agents as a tree
    Agents(commands::agents::Args),
    /// Print a bar of how full an agent's context is
    Statusline(commands::statusline::Args),
    /// Start, check and inspect policies
    Policy(commands::policy::Args),
    /// Show or override the mode: off, observe or enforce
    Mode(commands::mode::Args),
    /// Show what the store holds, prune it, or migrate it
    Store(commands::store::Args),
    /// Show what a policy would do to recorded results
    Replay(commands::replay::Args),
    /// Check offline that this build cuts and continues as it should
    Selfcheck(commands::selfcheck::Args),
    /// Ask a running Weir whether it is well
    Health(commands::health::Args),
    /// Print a shell's completions
    Completions(commands::completions::Args),
}

/// Exits on a bad argument or variable, except that no variable stops a runtime's hook.
fn parse() -> Command {
    Command::try_parse().unwrap_or_else(|error| {
        let lenient = Command::command().mut_subcommand("hook", commands::hook::without_variables);
        let parsed = lenient.try_get_matches().and_then(|it| Command::from_arg_matches(&it));
        parsed.unwrap_or_else(|_| {
            // Help is an error to clap, so only this path has to pay for grouping the commands.
            help::grouped(Command::command()).try_get_matches().err().unwrap_or(error).exit()
        })
    })
}

fn main() -> ExitCode {
    let command = parse();
    // These commands share standard error with a tool, so a log line would become part of its result.
    let is_quiet = matches!(command, Command::Exec(_) | Command::Hook(_));
    // `weir run` logs to a file in its state directory.
    if !matches!(command, Command::Run(_)) {
        logging::start(if is_quiet { LevelFilter::OFF } else { LevelFilter::INFO });
    }
    #[expect(clippy::disallowed_methods, reason = "the main thread runs no async task yet")]
    let io = Blocking::assume();
    let done = match command {
        Command::Demo(args) => commands::demo::run(io, &args),
        Command::Init(args) => commands::init::run(&args),
        Command::Doctor(args) => commands::doctor::run(io, &args),
        Command::Serve(args) => commands::serve::run(io, args),
        Command::Login(args) => commands::login::run(&args),
        Command::Run(args) => {
            return commands::run::run(io, args).unwrap_or_else(exit::Failure::report);
        }
        Command::Mcp(args) => {
            return commands::mcp::run(io, args).unwrap_or_else(exit::Failure::report);
        }
        Command::Cut(args) => commands::cut::run(io, args),
        Command::Exec(args) => {
            return commands::exec::run(io, args).unwrap_or_else(exit::Failure::report);
        }
        Command::Drain(args) => subprocess::drain::run(&args),
        Command::Hook(args) => {
            return commands::hook::run(io, args).unwrap_or_else(exit::Failure::report);
        }
        Command::Read(args) => commands::read::run(io, args),
        Command::Stats(args) => commands::stats::run(args),
        Command::Metrics(args) => commands::metrics::run(&args),
        Command::Session(args) => commands::session::run(io, &args),
        Command::Agents(args) => commands::agents::run(io, &args),
        Command::Statusline(args) => commands::statusline::run(io, &args),
        Command::Policy(args) => commands::policy::run(args),
        Command::Health(args) => commands::health::run(&args),
        Command::Completions(args) => commands::completions::run(&args, &Command::command()),
        Command::Mode(args) => commands::mode::run(io, &args),
        Command::Store(args) => commands::store::run(io, &args),
        Command::Replay(args) => commands::replay::run(io, &args),
        Command::Selfcheck(args) => commands::selfcheck::run(io, &args),
    };
    done.map_or_else(exit::Failure::report, |()| ExitCode::SUCCESS)
}
