//! `weir replay`: what a policy would do to recorded results.

mod transcripts;

use std::path::PathBuf;

use anyhow::anyhow;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use weir_pipeline::Blocking;
use weir_replay::{Comparison, Corpus, DriftKind, Replay, ReplayError, Replayer, Run, Totals};
use weir_settings::{display_path, printable};

use crate::exit::Failure;
use crate::files::read_models;
use crate::output::{outln, print, print_json};
use crate::settings::CommonArgs;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A folder of cases, such as --capture writes
    #[arg(required_unless_present = "transcripts", conflicts_with = "transcripts")]
    corpus: Option<PathBuf>,
    /// Files or folders of Claude Code's sessions, Codex's rollouts or a provider's messages
    #[arg(long, value_name = "PATH", num_args = 1..)]
    transcripts: Vec<PathBuf>,
    /// Where to write off.json, observe.json, enforce.json and report.html
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// An earlier --out to compare with; drift exits with 3
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Name drift of this kind, but do not exit with 3 for it; may be repeated
    #[arg(long, value_name = "KIND", requires = "baseline", value_delimiter = ',')]
    #[arg(value_parser = drift_kind())]
    allow_drift: Vec<DriftKind>,
    /// A config whose `models` have the prices of the conversations' models
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    common: CommonArgs,
}

fn drift_kind() -> impl TypedValueParser<Value = DriftKind> {
    PossibleValuesParser::new(DriftKind::ALL.map(DriftKind::as_str))
        .try_map(|name| DriftKind::named(&name).ok_or("no such kind of drift"))
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let policy = args.common.policy()?;
    let corpus = args.corpus.as_deref().map(Corpus::load).transpose().map_err(failure)?;
    let models = args.config.as_deref().map(read_models).transpose()?.unwrap_or_default();
    let comparison = args.baseline.as_deref().map(|dir| Comparison::open(dir, &args.allow_drift));
    let comparison = comparison.transpose().map_err(failure)?;
    let is_out = |dir: &PathBuf| {
        dir.canonicalize().is_ok_and(|dir| args.out.canonicalize().is_ok_and(|out| out == dir))
    };
    if args.corpus.iter().chain(&args.baseline).any(is_out) {
        return Err(Failure::usage(anyhow!(
            "the report would spoil the corpus or the baseline; give --out another folder"
        )));
    }

    let mut replayer = Replayer::new(io, &policy, &models, comparison).map_err(failure)?;
    let stats = match &corpus {
        Some(corpus) => add_corpus(&mut replayer, corpus).map(|()| None)?,
        None => Some(transcripts::add(&mut replayer, &args.transcripts)?),
    };
    let replay = replayer.finish().map_err(failure)?;
    replay.publish(&args.out).map_err(failure)?;

    let Replay { enforce, verdict, drift, .. } = &replay;
    let Run { policy, corpus, estimates, totals, tools, already_cut, context, curve, .. } = enforce;
    if args.json {
        print_json(&json!({
            "policy": policy, "corpus": corpus, "estimates": estimates, "totals": totals,
            "verdict": verdict, "already_cut": already_cut, "context": context, "curve": curve,
            "tools": tools, "drift": drift, "unmatched_rules": replay.unmatched_rules,
            "transcripts": stats,
        }))?;
    } else {
        print_summary(&replay)?;
        stats.iter().flat_map(transcripts::summary).try_for_each(print)?;
        replay.unmatched_rules.iter().try_for_each(|rule| outln!("note: {rule}"))?;
        outln!("The report is {}", display_path(&args.out.join("report.html")))?;
        match drift {
            Some(drift) if drift.is_empty() => print("There is no drift from the baseline.")?,
            _ => drift.iter().flatten().try_for_each(|drift| outln!("drift: {drift}"))?,
        }
    }
    let refused = drift.iter().flatten().filter(|drift| !drift.allowed);
    let mut kinds: Vec<_> = refused.map(|drift| drift.kind.as_str()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.is_empty() {
        Ok(())
    } else {
        Err(Failure::drift(anyhow!("drift from the baseline: {}", kinds.join(", "))))
    }
}

fn add_corpus(replayer: &mut Replayer<'_>, corpus: &Corpus) -> Result<(), Failure> {
    let bar = ProgressBar::new(corpus.size() as u64)
        .with_style(ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")?)
        .with_finish(ProgressFinish::AndClear);
    let progress = move |name: &str| {
        bar.set_message(printable(name).into_owned());
        bar.inc(1);
    };
    replayer.add_corpus(corpus, progress).map_err(failure)
}

pub(super) fn failure(error: ReplayError) -> Failure {
    if matches!(error, ReplayError::Input { .. }) { Failure::usage(error) } else { error.into() }
}

fn print_summary(Replay { enforce: run, verdict, .. }: &Replay) -> Result<(), Failure> {
    let tools = run.tools.iter().map(|(tool, totals)| (printable(tool), totals));
    let all = (run.tools.len() > 1).then_some(("(all)".into(), &run.totals));
    let rows: Vec<_> = [("tool".into(), Totals::HEADINGS.map(str::to_owned), false)]
        .into_iter()
        .chain(tools.chain(all).map(|(name, totals)| (name, totals.cells(), totals.net_loss)))
        .collect();
    let name_width = rows.iter().map(|(name, ..)| name.chars().count()).max().unwrap_or(0);
    let width =
        |column: usize| rows.iter().map(|(_, cells, _)| cells[column].len()).max().unwrap_or(0);
    for (name, cells, is_loss) in &rows {
        let cells =
            cells.iter().enumerate().map(|(column, cell)| format!("{cell:>0$}", width(column)));
        let loss = if *is_loss { "  net loss" } else { "" };
        outln!("{name:name_width$}  {}{loss}", cells.collect::<Vec<_>>().join("  "))?;
    }
    outln!("\n{}", verdict.headline)?;
    verdict
        .reasons
        .iter()
        .chain(&run.already_cut_note())
        .chain([&run.estimates])
        .try_for_each(print)
}
