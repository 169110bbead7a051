//! `weir statusline`: a bar of how full the context is, and what the session has had cut.

use std::io::{self, IsTerminal, Read};

use anyhow::Context as _;
use serde::Deserialize;
use weir_gate::Gate;
use weir_pipeline::Blocking;
use weir_policy::Context;
use weir_session::{ContextUsage, Level};
use weir_store::SessionKey;

use crate::exit::Failure;
use crate::output::print;
use crate::remote::Remote;
use crate::savings::{self, Size};
use crate::sessions::SessionSource;
use crate::settings::{CommonArgs, has_store};

const CELLS: u32 = 10;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show this session from Weir's own meter, and read nothing from standard input
    #[arg(long, env = "WEIR_SESSION", value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    common: CommonArgs,
}

/// What a runtime pipes to its status command.
#[derive(Default, Deserialize)]
struct Status {
    session_id: Option<String>,
    context_window: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    used_percentage: Option<f64>,
    remaining_percentage: Option<f64>,
    context_window_size: Option<u64>,
    current_usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(rename = "input_tokens")]
    input: Option<u64>,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_write: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "output_tokens")]
    output: Option<u64>,
}

/// The usage that a runtime has reported, which is none while its context is empty.
#[derive(Clone, Copy)]
struct Report(Option<ContextUsage>);

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let status = match &args.session {
        Some(id) => Status { session_id: Some(id.clone()), context_window: None },
        None => read_status()
            .context("standard input is not a runtime's status JSON")
            .map_err(Failure::usage)?,
    };
    let Status { session_id, context_window } = status;
    // A runtime that reports an empty window has just started or compacted, so Weir's count is stale.
    let context_usage = match (&context_window, &session_id) {
        (Some(window), _) => {
            window.context_usage(&args.common.policy()?.context().unwrap_or_default())
        }
        (None, Some(id)) => SessionSource::open(io, &args.remote, &args.common)?
            .summary(id)?
            .map(|summary| summary.context_usage),
        (None, None) => None,
    };
    let report = context_window.map(|_| Report(context_usage));
    let saved = session_id.and_then(|id| {
        let visited = visit_session(io, &args.common, id, report);
        visited.inspect_err(|error| tracing::warn!("{}", error.message())).ok()
    });

    let coloured = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let bar = context_usage.and_then(|context_usage| bar(context_usage, coloured));
    let saving = saved.filter(|&bytes| bytes > 0).map(|bytes| format!("{} cut", Size(bytes)));
    let parts: Vec<_> = bar.into_iter().chain(saving).collect();
    if parts.is_empty() { Ok(()) } else { print(parts.join(" · ")) }
}

/// Records the runtime's `report` in the session, where hooks and `weir mcp` find their level, and
/// returns the session's net saving in bytes.
fn visit_session(
    io: Blocking,
    common: &CommonArgs,
    id: String,
    report: Option<Report>,
) -> Result<i128, Failure> {
    let settings = common.settings("statusline".to_owned())?;
    if !has_store(&settings) && !matches!(report, Some(Report(Some(_)))) {
        return Ok(0);
    }
    let receipts = settings.receipts.files();
    let (gate, key) = (Gate::new(settings, io), SessionKey { caller: None, id });
    if let Some(Report(usage)) = report {
        gate.sessions(io).record_report(&key, usage).context("cannot record the level")?;
    }
    Ok(savings::net_saved_bytes(gate.notes(io), &receipts, &key.id)?)
}

fn read_status() -> anyhow::Result<Status> {
    let mut json = String::new();
    if !io::stdin().is_terminal() {
        io::stdin().read_to_string(&mut json)?;
    }
    let json = json.trim_start_matches('\u{feff}').trim();
    Ok(if json.is_empty() { Status::default() } else { serde_json::from_str(json)? })
}

impl Window {
    fn context_usage(&self, context: &Context) -> Option<ContextUsage> {
        let used =
            self.used_percentage.or(self.remaining_percentage.map(|remaining| 100.0 - remaining));
        used.map(|used| ContextUsage::at(used.max(0.0), context)).or_else(|| {
            let Usage { input, cache_write, cache_read, output } = *self.current_usage.as_ref()?;
            let tokens = [input, cache_write, cache_read, output]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add)?;
            Some(ContextUsage::of(tokens, self.context_window_size, context))
        })
    }
}

fn bar(context_usage: ContextUsage, coloured: bool) -> Option<String> {
    let usable = context_usage.usable_percent?.min(100.0).round();
    let cells: String = (1..=CELLS)
        .map(|cell| if f64::from(cell * 100 / CELLS) <= usable { '█' } else { '░' })
        .collect();
    let line = format!("{cells} {usable:.0}% {}", context_usage.level.as_str());
    let colour = match context_usage.level {
        Level::Unknown | Level::Ok => "32",
        Level::Warning => "33",
        Level::High => "38;5;208",
        Level::Critical => "31",
    };
    Some(if coloured { format!("\x1b[{colour}m{line}\x1b[0m") } else { line })
}
