//! `weir session`: look at sessions, and carry a ledger from one to the next.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use weir_pipeline::Blocking;
use weir_session::{ContextUsage, ExtractionTotals, Ledger, SessionSummary};
use weir_settings::{display_path, printable};

use crate::exit::Failure;
use crate::output::{note, outln, print, print_json};
use crate::remote::Remote;
use crate::sessions::{SessionSource, unknown_session};
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    common: CommonArgs,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List the live sessions, the most recently active first
    List,
    /// Show how full a session and each of its agents is
    Show {
        /// The session
        id: String,
    },
    /// Write a session's ledger to a file
    Pause(LedgerArgs),
    /// Read such a file into a new session, and print it
    Resume(LedgerArgs),
}

#[derive(Debug, clap::Args)]
struct LedgerArgs {
    /// The session
    id: String,
    /// The ledger, as Markdown
    #[arg(long, default_value = "STATE.md")]
    file: PathBuf,
    /// Replace a file that Weir did not write, or a ledger that the session has already
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let sessions = SessionSource::open(io, &args.remote, &args.common)?;
    match &args.command {
        Command::List if args.json => print_json(&sessions.list()?),
        Command::List => list(&sessions.list()?),
        Command::Show { id } => {
            let summary = sessions.summary(id)?.ok_or_else(|| unknown_session(id))?;
            if args.json { print_json(&summary) } else { show(&summary) }
        }
        Command::Pause(ledger_args) => {
            let ledger = pause(&sessions, ledger_args)?;
            if args.json {
                print_json(&ledger)
            } else {
                outln!("Wrote {}", display_path(&ledger_args.file))
            }
        }
        Command::Resume(ledger_args) => {
            let ledger = resume(&sessions, ledger_args)?;
            if args.json { print_json(&ledger) } else { print(ledger.to_markdown().trim_end()) }
        }
    }
}

fn list(summaries: &[SessionSummary]) -> Result<(), Failure> {
    if summaries.is_empty() {
        note("No session is live. `weir run -- AGENT` starts an agent in one.");
    }
    let width = summaries
        .iter()
        .map(|summary| printable(&summary.id).chars().count())
        .fold("SESSION".len(), usize::max);
    outln!(
        "{:width$}  {:8}  {:>6}  {:>9}  {:>6}  UPDATED",
        "SESSION",
        "LEVEL",
        "USED",
        "TOKENS",
        "AGENTS"
    )?;
    summaries.iter().try_for_each(
        |SessionSummary { id, context_usage, agents, updated, .. }| {
            let (level, used, tokens) = (
                context_usage.level.as_str(),
                percent(context_usage.used_percent),
                count(context_usage.tokens),
            );
            outln!(
                "{:width$}  {level:8}  {used:>6}  {tokens:>9}  {:>6}  {updated:.0}",
                printable(id),
                agents.len()
            )
        },
    )
}

fn show(summary: &SessionSummary) -> Result<(), Failure> {
    let SessionSummary {
        id,
        context_usage,
        model,
        cost_usd,
        requests,
        input_tokens,
        output_tokens,
        extraction,
        agents,
        ..
    } = summary;
    outln!("session   {}", printable(id))?;
    outln!("context   {}", format_usage(context_usage))?;
    outln!("model     {}", printable(model.as_deref().unwrap_or("-")))?;
    outln!("requests  {requests}, with {input_tokens} tokens in and {output_tokens} out")?;
    if let Some(ExtractionTotals { calls, tokens, seconds }) = extraction {
        outln!("questions {calls}, which took {tokens} of those tokens and {seconds:.1} s")?;
    }
    outln!("cost      {}", cost_usd.map_or("not priced".to_owned(), |usd| format!("${usd:.4}")))?;
    agents.iter().try_for_each(|agent| {
        let state = if agent.open { "open" } else { "done" };
        outln!(
            "agent     {} ({state}): {}",
            printable(&agent.id),
            format_usage(&agent.context_usage)
        )
    })
}

fn pause(
    sessions: &SessionSource<'_>,
    LedgerArgs { id, file, force }: &LedgerArgs,
) -> Result<Ledger, Failure> {
    let ledger = sessions.ledger(id)?.ok_or_else(|| unknown_session(id))?;
    let existing = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(read.with_context(|| format!("cannot read {}", display_path(file)))?),
    };
    if let Some(existing) = existing.filter(|_| !force) {
        if !Ledger::is_generated(&String::from_utf8_lossy(&existing)) {
            return Err(anyhow!(
                "{} is not a file that Weir wrote; name another with --file, or add --force",
                display_path(file)
            )
            .into());
        }
        if ledger == Ledger::default() {
            return Err(anyhow!(
                "this session's ledger is empty, and would erase {}; add --force to do that",
                display_path(file)
            )
            .into());
        }
    }
    fs::write(file, ledger.to_markdown())
        .with_context(|| format!("cannot write {}", display_path(file)))?;
    Ok(ledger)
}

fn resume(
    sessions: &SessionSource<'_>,
    LedgerArgs { id, file, force }: &LedgerArgs,
) -> Result<Ledger, Failure> {
    let ledger = read_ledger(file)
        .with_context(|| format!("cannot resume from {}", display_path(file)))
        .map_err(Failure::usage)?;
    if !force
        && sessions
            .ledger(id)?
            .is_some_and(|existing| existing != Ledger::default() && existing != ledger)
    {
        return Err(anyhow!(
            "the session {} has a ledger of its own; name a new session, or add --force",
            printable(id)
        )
        .into());
    }
    sessions.set_ledger(id, &ledger)?;
    Ok(ledger)
}

fn read_ledger(file: &Path) -> anyhow::Result<Ledger> {
    let markdown = fs::read_to_string(file)?;
    anyhow::ensure!(markdown.len() <= Ledger::MAX_BYTES, "it is over 64 KiB");
    Ok(Ledger::from_markdown(&markdown)?)
}

fn format_usage(context_usage: &ContextUsage) -> String {
    if let ContextUsage { level, tokens: Some(tokens), used_percent: None, .. } = context_usage {
        return format!("{}, {tokens} tokens (the model's window is not known)", level.as_str());
    }
    let (used, usable) =
        (percent(context_usage.used_percent), percent(context_usage.usable_percent));
    format!(
        "{}, {} of {} tokens ({used} used, {usable} of the usable)",
        context_usage.level.as_str(),
        count(context_usage.tokens),
        count(context_usage.window)
    )
}

fn percent(value: Option<f64>) -> String {
    value.map_or("-".to_owned(), |value| format!("{value:.1}%"))
}

fn count(value: Option<u64>) -> String {
    value.map_or("-".to_owned(), |value| value.to_string())
}

#[cfg(test)]
mod tests {
    use super::{ContextUsage, format_usage};

    #[test]
    fn an_unknown_window_is_named_as_such() {
        let usage = ContextUsage { tokens: Some(700), ..ContextUsage::default() };
        assert_eq!(format_usage(&usage), "unknown, 700 tokens (the model's window is not known)");
    }
}
