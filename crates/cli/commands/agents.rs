//! `weir agents`: a session's sub-agents, as a tree.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::Duration;

use weir_pipeline::Blocking;
use weir_session::{ChildStatus, MAIN_AGENT, TeamStatus};
use weir_settings::printable;

use crate::exit::Failure;
use crate::output::{emit, print, print_json};
use crate::remote::Remote;
use crate::sessions::{SessionSource, unknown_session};
use crate::settings::CommonArgs;

const REFRESH: Duration = Duration::from_millis(500);

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The session
    id: String,
    /// Keep it up to date, until interrupted
    #[arg(long)]
    watch: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    common: CommonArgs,
}

pub(crate) fn run(io: Blocking, args: &Args) -> Result<(), Failure> {
    let sessions = SessionSource::open(io, &args.remote, &args.common)?;
    let mut previous = String::new();
    loop {
        let team = sessions.team(&args.id)?.ok_or_else(|| unknown_session(&args.id))?;
        if !args.watch {
            return if args.json { print_json(&team) } else { print(tree(&team)) };
        }
        let current = if args.json { serde_json::to_string(&team)? } else { tree(&team) };
        if current != previous {
            if io::stdout().is_terminal() && !args.json {
                emit(b"\x1b[H\x1b[J")?;
            }
            print(&current)?;
            previous = current;
        }
        std::thread::sleep(REFRESH);
    }
}

fn tree(team: &TeamStatus) -> String {
    let mut rows = Vec::new();
    let mut remaining: Vec<_> = team.agents.iter().collect();
    // A child whose parent is unknown, or is its own descendant, hangs from the main agent.
    let is_top = |child: &ChildStatus| team.agents.iter().all(|other| other.id != child.parent);
    branch(&mut remaining, &is_top, "", &mut rows);
    branch(&mut remaining, &|_| true, "", &mut rows);

    let width =
        rows.iter().map(|(name, _)| name.chars().count()).fold(MAIN_AGENT.len(), usize::max);
    let mut text = format!(
        "{MAIN_AGENT:width$}  sub-agents used {} tokens",
        used_of_limit(team.tokens, team.budget)
    );
    for (name, child) in rows {
        let state = if child.queued { "queued" } else { child.state.as_str() };
        let time = used_of_limit(format!("{:.0}", child.seconds), child.timeout);
        let marks = [(child.live, "  live"), (child.embargo, "  embargo")]
            .map(|(is, mark)| if is { mark } else { "" });
        let _ = write!(
            text,
            "\n{name:width$}  {state:12}  {time:>9} s  {:>13} tokens{}",
            used_of_limit(child.tokens, child.budget),
            marks.concat()
        );
    }
    text
}

fn branch<'a>(
    remaining: &mut Vec<&'a ChildStatus>,
    belongs: &dyn Fn(&ChildStatus) -> bool,
    indent: &str,
    rows: &mut Vec<(String, &'a ChildStatus)>,
) {
    let children: Vec<_> = remaining.extract_if(.., |child| belongs(child)).collect();
    for (index, &child) in children.iter().enumerate() {
        let (joint, below) =
            if index + 1 == children.len() { ("└─", "   ") } else { ("├─", "│  ") };
        rows.push((format!("{indent}{joint} {}", printable(&child.id)), child));
        branch(remaining, &|other| other.parent == child.id, &format!("{indent}{below}"), rows);
    }
}

fn used_of_limit(used: impl std::fmt::Display, limit: Option<impl std::fmt::Display>) -> String {
    limit.map_or_else(|| used.to_string(), |limit| format!("{used}/{limit}"))
}
