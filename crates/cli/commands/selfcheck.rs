//! `weir selfcheck`: shows, offline, that this build keeps its promises.

use anyhow::anyhow;
use weir_pipeline::Blocking;

use crate::exit::Failure;
use crate::output::{print, print_json};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Indent the JSON
    #[arg(long)]
    pretty: bool,
    /// Accepted, as by every command that reports; the output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let report = weir_replay::selfcheck(io)?;
    if args.pretty { print_json(&report) } else { print(serde_json::to_string(&report)?) }?;
    if report.passed { Ok(()) } else { Err(anyhow!("a case of the self-check failed").into()) }
}
