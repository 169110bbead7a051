//! The text of `weir stats`.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
use jiff::Timestamp;
use weir_settings::printable;

use crate::layout::{counted, size, table};
use crate::savings::{Cut, ExtractionTotals, Scope, Stats, Totals};

const HEADINGS: [&str; 8] =
    ["TOOL", "RESULTS", "CUT", "RETURNED", "DELIVERED", "READS", "READ LATER", "NET SAVED"];

/// A longer name would push the figures off the screen. `--json` has it whole.
const NAME_CHARS: usize = 48;

pub(super) struct Report<'a> {
    pub(super) stats: &'a Stats,
    pub(super) scope: &'a Scope,
    /// Where the receipts are.
    pub(super) source: &'a str,
    pub(super) now: Timestamp,
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Stats { totals, tools, latest_cuts, skipped_lines, .. } = self.stats;
        if tools.is_empty() {
            self.nothing_yet(f)?;
        } else {
            self.headline(f)?;
            self.tools(f)?;
        }
        if !latest_cuts.is_empty() {
            let headings = ["LATEST CUTS", "RETURNED", "DELIVERED", "WHEN"].map(str::to_owned);
            table(f, headings, latest_cuts.iter().map(|cut| self.cut_row(cut)))?;
        }
        if let Some(ExtractionTotals { calls, tokens, cost_usd, seconds }) = totals.extraction {
            let cost = if cost_usd > 0.0 { format!(", ${cost_usd:.4}") } else { String::new() };
            let (questions, tokens) = (counted(calls, "question"), counted(tokens, "token"));
            writeln!(
                f,
                "\nA model took {tokens}{cost} and {seconds:.1} s for {questions}. The saving is net of those tokens."
            )?;
        }
        if totals.observed_cuts > 0 {
            let results = counted(totals.observed_cuts, "result");
            writeln!(f, "\nThe mode observe let {results} through whole that enforce would cut.")?;
        }
        if *skipped_lines > 0 {
            let lines = counted(*skipped_lines, "line");
            writeln!(f, "\nSkipped {lines} of {}: torn, or not a receipt.", self.source)?;
        }
        Ok(())
    }
}

impl Report<'_> {
    fn nothing_yet(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { scope, source, .. } = self;
        let (extent, advice) = match scope {
            Scope { since: None, session: None } => (
                " yet".to_owned(),
                "Run `weir init claude` (or codex, opencode or gemini), and use your agent as usual.\n\
                 If you have done that, `weir doctor` checks the wiring.",
            ),
            _ => (self.extent(scope.since), "`weir stats` with no flags counts every receipt."),
        };
        writeln!(f, "{source} has no tool results{extent}.\n{advice}")
    }

    fn headline(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Totals { results, cut, requested_bytes, net_saved_bytes: net, .. } = self.stats.totals;
        let extent = self.extent(self.scope.since.or(self.stats.since));
        writeln!(f, "Weir cut {} of {}{extent}.", HumanCount(cut), counted(results, "result"))?;
        let returned = size(requested_bytes);
        match net {
            0 => Ok(()),
            ..0 => writeln!(
                f,
                "With notices and later reads, it delivered {} more than the tools returned.",
                size(-net)
            ),
            1.. => writeln!(
                f,
                "Net of later reads, it held back {} of the {returned} that the tools returned ({}%).",
                size(net),
                net * 100 / i128::from(requested_bytes).max(1)
            ),
        }
    }

    /// The words for the session and the period, with a leading space.
    fn extent(&self, since: Option<Timestamp>) -> String {
        let session = self.scope.session.as_deref();
        let session = session.map(|id| format!(" in session {}", printable(id)));
        let since = since.map(|time| time.strftime(" since %F %R UTC").to_string());
        session.into_iter().chain(since).collect()
    }

    fn tools(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut tools: Vec<_> = self.stats.tools.iter().collect();
        tools.sort_by_key(|(_, it)| Reverse((it.net_saved_bytes, it.requested_bytes)));
        let rows = tools.iter().map(|(tool, totals)| totals_row(name(tool), totals));
        let all = (tools.len() > 1).then(|| totals_row("All tools".to_owned(), &self.stats.totals));
        table(f, HEADINGS.map(str::to_owned), rows.chain(all))
    }

    fn cut_row(&self, cut: &Cut) -> [String; 4] {
        let when = match self.now.duration_since(cut.time).as_mins() {
            ..1 => "just now".to_owned(),
            minutes @ 1..60 => format!("{minutes} min ago"),
            minutes @ 60..2880 => format!("{} h ago", minutes / 60),
            minutes => format!("{} days ago", minutes / 1440),
        };
        [name(&cut.tool), size(cut.requested_bytes), size(cut.delivered_bytes), when]
    }
}

fn totals_row(name: String, totals: &Totals) -> [String; 8] {
    [
        name,
        HumanCount(totals.results).to_string(),
        HumanCount(totals.cut).to_string(),
        size(totals.requested_bytes),
        size(totals.delivered_bytes),
        HumanCount(totals.continuation_calls).to_string(),
        size(totals.continuation_bytes),
        size(totals.net_saved_bytes),
    ]
}

fn name(tool: &str) -> String {
    let name = printable(tool);
    match name.char_indices().nth(NAME_CHARS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.into_owned(),
    }
}
