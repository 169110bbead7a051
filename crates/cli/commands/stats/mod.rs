//! `weir stats`: what was cut, by tool, according to the receipts.

mod report;

use std::io::{self, BufRead};

use anyhow::{Context, anyhow};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use weir_events::Destination;
use weir_server::config::Limits;
use weir_settings::display_path;

use self::report::Report;
use crate::exit::Failure;
use crate::output::{emit, print_json};
use crate::savings::{Scope, Tally, open_all};
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Count only this far back, as in 30m, 12h or 7d, or from a date [default: every receipt]
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<Timestamp>,
    /// Count only this session's results, and their continuations
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(args: Args) -> Result<(), Failure> {
    let Args { since, session, json, common } = args;
    let scope = Scope { since, session };
    let mut tally = Tally::new(scope.clone());
    let source = read_receipts(&common, &mut tally)?;
    let stats = tally.finish();
    if json {
        return print_json(&stats);
    }
    let report = Report { stats: &stats, scope: &scope, source: &source, now: Timestamp::now() };
    emit(report.to_string().as_bytes())
}

/// Adds every receipt to `tally`, and returns the name of the place that they came from.
fn read_receipts(common: &CommonArgs, tally: &mut Tally) -> Result<String, Failure> {
    let destination = common.receipts_destination(&Limits::default(), Destination::Stdout)?;
    let paths = destination.files();
    let Some(source) = paths.last().map(|path| display_path(path)) else {
        add_lines(tally, io::stdin().lock()).context("cannot read standard input")?;
        return Ok("standard input".to_owned());
    };
    let files = open_all(&paths).map_err(Failure::usage)?;
    if files.is_empty() && common.receipts.is_some() {
        return Err(Failure::usage(anyhow!("there is no receipts file {source}")));
    }
    for (path, file) in files {
        add_lines(tally, file)
            .with_context(|| format!("cannot read {}", display_path(path)))
            .map_err(Failure::usage)?;
    }
    Ok(source)
}

fn add_lines(tally: &mut Tally, lines: impl BufRead) -> io::Result<()> {
    lines.split(b'\n').try_for_each(|line| line.map(|line| tally.add_line(&line)))
}

fn parse_since(text: &str) -> Result<Timestamp, &'static str> {
    let ago =
        |span: Span| Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs());
    let in_utc = || text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::UTC);
    text.parse()
        .or_else(|_| {
            text.parse().and_then(ago).or_else(|_| in_utc()).map(|start| start.timestamp())
        })
        .map_err(|_| "write a duration such as 30m, 12h or 7d, or a date such as 2026-01-31")
}
