//! `weir policy`: start, check and inspect policies.

use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Context;
use serde_json::json;
use weir_events::PolicyIdentity;
use weir_policy::{Digest, Explanation, Policy, Sourced};
use weir_replay::{CapChoice, Traffic};
use weir_settings::{ByteSize, printable};

use crate::builtin;
use crate::exit::Failure;
use crate::files::{open_input, read_policy};
use crate::output::{outln, print, print_json};
use crate::settings::today;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print a commented policy to start from
    Init {
        /// Print this built-in policy instead, such as agent
        #[arg(long, value_name = "NAME")]
        from: Option<String>,
    },
    /// Print the JSON Schema of the policy format
    Schema,
    /// Validate a policy, and point out the parts that have no effect
    Check {
        #[command(flatten)]
        report: ReportArgs,
        /// Fail unless the policy has this digest
        #[arg(long, env = "WEIR_PIN", value_name = "DIGEST")]
        pin: Option<Digest>,
    },
    /// Print the digest that pins a policy
    Digest {
        #[command(flatten)]
        report: ReportArgs,
    },
    /// Show a tool's budget, and where each value comes from
    Explain {
        #[command(flatten)]
        report: ReportArgs,
        /// The tool's name
        tool: String,
        /// The route that the call takes [default: none, so rules that name one do not apply]
        #[arg(long)]
        route: Option<String>,
        /// The session that the call names
        #[arg(long, value_name = "ID")]
        session: Option<String>,
    },
    /// Print the narrowest rules that some receipts or a replay's report call for
    Suggest {
        /// Files of receipts, oldest first, or - for standard input
        #[arg(required_unless_present = "report")]
        receipts: Vec<PathBuf>,
        /// Take byte caps from the curve of evidence in this --out of `weir replay`
        #[arg(long, value_name = "DIR")]
        report: Option<PathBuf>,
        /// The share of the evidence that first pages should hold, from 0 to 1
        #[arg(long, value_name = "SHARE", requires = "report", default_value_t = 0.8)]
        #[arg(value_parser = share)]
        recall: f64,
    },
}

#[derive(Debug, clap::Args)]
struct ReportArgs {
    /// The policy: a YAML or JSON file, or builtin:NAME
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<(), Failure> {
    match args.command {
        Command::Init { from: None } => print(Policy::STARTER.trim_end()),
        Command::Init { from: Some(name) } => {
            print(builtin::source(Policy::builtin_name(name.as_ref()).unwrap_or(&name))?.trim_end())
        }
        Command::Schema => print_json(&Policy::schema()),
        Command::Check { report, pin } => check(&report, pin),
        Command::Digest { report } => digest(&report),
        Command::Suggest { receipts, report, recall } => {
            suggest(&receipts, report.as_deref(), recall)
        }
        Command::Explain { report, tool, route, session } => {
            explain(&report, &tool, route.as_deref(), session.as_deref())
        }
    }
}

fn check(report: &ReportArgs, pin: Option<Digest>) -> Result<(), Failure> {
    let policy = read_policy(&report.file)?;
    if let Some(pin) = &pin {
        policy.verify_pin(pin).map_err(Failure::usage)?;
    }
    let today = today();
    let (notes, exemptions) = (policy.warnings(today), policy.active_exemptions(today).count());

    if report.json {
        let notes = notes.iter().map(|note| {
            let mut value = json!(note);
            value["message"] = note.to_string().into();
            value
        });
        return print_json(&json!({
            "policy": PolicyIdentity::from(&policy),
            "mode": policy.mode(),
            "pinned": pin.is_some(),
            "rules": policy.rule_count(),
            "active_exemptions": exemptions,
            "notes": notes.collect::<Vec<_>>(),
        }));
    }
    outln!("{} {} is valid", policy.name(), policy.version())?;
    outln!("  digest      {}{}", policy.digest(), pin.map_or("", |_| " (matches the pin)"))?;
    outln!("  mode        {}", policy.mode())?;
    outln!("  rules       {}", policy.rule_count())?;
    outln!("  exemptions  {exemptions} active")?;
    notes.iter().try_for_each(|note| outln!("note: {note}"))
}

fn digest(report: &ReportArgs) -> Result<(), Failure> {
    let policy = read_policy(&report.file)?;
    if report.json { print_json(&PolicyIdentity::from(&policy)) } else { print(policy.digest()) }
}

fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..=1.0).contains(share));
    share.ok_or("give a number from 0 to 1, such as 0.8")
}

fn suggest(receipts: &[PathBuf], report: Option<&Path>, recall: f64) -> Result<(), Failure> {
    let caps = report.map(|dir| CapChoice::from_report(dir, recall));
    let caps = caps.transpose().map_err(super::replay::failure)?;
    let mut traffic = Traffic::default();
    for path in receipts {
        traffic
            .read(path, BufReader::new(open_input(Some(path))?))
            .map_err(super::replay::failure)?;
    }
    print(
        traffic
            .suggestion(caps.as_ref())
            .context("these receipts tell of no result, so there is nothing to go by")?,
    )
}

fn explain(
    report: &ReportArgs,
    tool: &str,
    route: Option<&str>,
    session: Option<&str>,
) -> Result<(), Failure> {
    let policy = read_policy(&report.file)?;
    // No route has the empty name.
    let route_name = route.unwrap_or_default();
    let terms = policy.explain(route_name, tool);
    let exemption = policy.exemptions(route_name, tool.into(), session, today()).next();
    let contracts: Vec<_> = policy.contracts(route_name, tool).collect();

    if report.json {
        return print_json(&json!({
            "policy": PolicyIdentity::from(&policy),
            "mode": policy.mode(),
            "tool": tool,
            "route": route,
            "terms": terms,
            "exemption": exemption,
            "contracts": contracts,
        }));
    }
    let route = route.map(|route| format!(" on {}", printable(route))).unwrap_or_default();
    let rule = terms.rule.map_or("no rule".to_owned(), |index| format!("rules[{index}]"));
    outln!(
        "{}{route} matches {rule} of {} (mode: {})",
        printable(tool),
        policy.name(),
        policy.mode()
    )?;
    for (key, Sourced { value, source }) in rows(&terms) {
        outln!("  {key:<18}  {value:<10}  from {source}")?;
    }
    if let Some(model) = terms.extraction_model {
        outln!("the model {} may read its results", printable(model))?;
    } else if policy.has_extraction() {
        outln!("a rule keeps its results from the extraction model")?;
    }
    for contract in contracts {
        outln!("{} is lowered to at most {}", printable(&contract.argument), contract.maximum)?;
    }
    if let Some(exemption) = exemption {
        let calls =
            exemption.calls.map(|calls| format!(" for {calls} calls in all")).unwrap_or_default();
        let (owner, reason) = (&exemption.owner, printable(&exemption.reason));
        outln!("exempt through {}{calls}, owned by {owner}: {reason}", exemption.expires)?;
        print(
            "Until then a result arrives whole if it is within the ceiling, and is withheld if not.",
        )?;
    }
    Ok(())
}

fn rows(terms: &Explanation<'_>) -> impl Iterator<Item = (&'static str, Sourced<String>)> {
    let size = |bytes| ByteSize(bytes).to_string();
    let count = |count: u64| count.to_string();
    let pointer = |pointer| format!("\"{}\"", printable(pointer));
    [
        ("initial.bytes", terms.initial_bytes.map(size)),
        ("initial.items", terms.initial_items.map(count)),
        ("continuation.bytes", terms.continuation_bytes.map(size)),
        ("continuation.items", terms.continuation_items.map(count)),
        ("continuation.pages", terms.continuation_pages.map(count)),
        ("ceiling.bytes", terms.ceiling.map(size)),
        ("media.bytes", terms.media.map(size)),
        ("view", terms.view.map(|view| view.to_string())),
    ]
    .into_iter()
    .chain(terms.items_at.map(|items_at| ("items_at", items_at.map(pointer))))
}
