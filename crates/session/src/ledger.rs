//! What a fresh context needs to carry on, as data and as a Markdown file.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

/// An orchestrator's own account of its work.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ledger {
    /// What done means.
    pub endpoint: Option<LedgerEntry>,
    /// Where the work stands.
    pub state: Option<LedgerEntry>,
    /// What has been decided.
    pub decisions: Option<LedgerEntry>,
    /// What has been made.
    pub artifacts: Option<LedgerEntry>,
    /// What has been checked.
    pub verification: Option<LedgerEntry>,
    /// What is in the way.
    pub blockers: Option<LedgerEntry>,
    /// What to do first.
    pub next_action: Option<LedgerEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, expecting = "each field must be a string or a list of strings")]
pub enum LedgerEntry {
    Text(String),
    List(Vec<String>),
}

/// A file that does not hold a ledger.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}; the sections are `## {}`", HEADINGS.join("`, `## "))]
pub struct InvalidLedger {
    line: usize,
    problem: &'static str,
}

const HEADINGS: [&str; 7] =
    ["Endpoint", "State", "Decisions", "Artifacts", "Verification", "Blockers", "Next action"];
const TITLE: &str = "# Session state";
const EMPTY_LIST: &str = "(none)";

impl Ledger {
    /// The largest size of a ledger as JSON.
    pub const MAX_BYTES: usize = 64 * 1024;

    /// Whether a file was written by [`Self::to_markdown`], and so may be written again.
    pub fn is_generated(markdown: &str) -> bool {
        markdown.lines().next() == Some(TITLE)
    }

    /// A short file that [`Self::from_markdown`] reads back.
    pub fn to_markdown(&self) -> String {
        let mut markdown = format!("{TITLE}\n");
        for (heading, entry) in HEADINGS.iter().zip(self.clone().fields()) {
            let body = match entry {
                None => continue,
                Some(LedgerEntry::List(items)) if items.is_empty() => EMPTY_LIST.to_owned(),
                Some(LedgerEntry::List(items)) => {
                    join_lines(items.iter().map(|item| format!("- {}", item.replace('\n', "\n  "))))
                }
                Some(LedgerEntry::Text(text)) => join_lines(text.lines().map(escaped)),
            };
            let _ = write!(markdown, "\n## {heading}\n\n{body}\n");
        }
        markdown
    }

    /// Reads the Markdown form, as Weir wrote it or as a person has edited it.
    pub fn from_markdown(markdown: &str) -> Result<Self, InvalidLedger> {
        let mut sections: [Option<Vec<&str>>; 7] = Default::default();
        let mut current = None;
        for (index, line) in markdown.trim_start_matches('\u{feff}').lines().enumerate() {
            let fault = |problem| InvalidLedger { line: index + 1, problem };
            if let Some(heading) = line.strip_prefix("## ") {
                let heading = heading.trim().replace('_', " ");
                let at = HEADINGS
                    .iter()
                    .position(|known| known.eq_ignore_ascii_case(&heading))
                    .ok_or(fault("this heading is unknown"))?;
                sections[at].get_or_insert_default();
                current = Some(at);
            } else if let Some(at) = current {
                sections[at].get_or_insert_default().push(line);
            } else if !line.trim().is_empty() && !line.starts_with("# ") {
                return Err(fault("this text is in no section"));
            }
        }
        let mut ledger = Self::default();
        for (field, lines) in ledger.fields().into_iter().zip(sections) {
            *field = lines.map(|lines| parse_entry(lines.join("\n").trim_matches('\n')));
        }
        Ok(ledger)
    }

    fn fields(&mut self) -> [&mut Option<LedgerEntry>; 7] {
        let Self { endpoint, state, decisions, artifacts, verification, blockers, next_action } =
            self;
        [endpoint, state, decisions, artifacts, verification, blockers, next_action]
    }
}

/// A line of text that cannot be mistaken for a heading or a list.
fn escaped(line: &str) -> String {
    let ambiguous = line.starts_with(['#', '\\']) || is_item(line) || line == EMPTY_LIST;
    if ambiguous { format!("\\{line}") } else { line.to_owned() }
}

fn join_lines(lines: impl Iterator<Item = String>) -> String {
    lines.collect::<Vec<_>>().join("\n")
}

fn is_item(line: &str) -> bool {
    line.starts_with("- ") || line.starts_with("* ")
}

fn parse_entry(body: &str) -> LedgerEntry {
    if body == EMPTY_LIST {
        return LedgerEntry::List(Vec::new());
    }
    if !is_item(body) {
        let unescaped = |line: &str| line.strip_prefix('\\').unwrap_or(line).to_owned();
        return LedgerEntry::Text(join_lines(body.lines().map(unescaped)));
    }
    let mut items: Vec<String> = Vec::new();
    for line in body.lines().filter(|line| !line.is_empty()) {
        match items.last_mut() {
            Some(item) if !is_item(line) => {
                item.extend(["\n", line.strip_prefix("  ").unwrap_or(line)]);
            }
            _ => items.push(line[2..].to_owned()),
        }
    }
    LedgerEntry::List(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_that_looks_like_markup_comes_back_as_it_was() {
        let tricky = "- not a list\n## Blockers\n\n\\back\n(none)";
        let ledger = Ledger {
            state: Some(LedgerEntry::Text(tricky.to_owned())),
            decisions: Some(LedgerEntry::List(vec![tricky.to_owned(), "plain".to_owned()])),
            blockers: Some(LedgerEntry::List(Vec::new())),
            next_action: Some(LedgerEntry::Text(EMPTY_LIST.to_owned())),
            ..Ledger::default()
        };
        let markdown = ledger.to_markdown();
        assert_eq!(Ledger::from_markdown(&markdown), Ok(ledger.clone()));
        assert_eq!(
            Ledger::from_markdown(&format!("\u{feff}{}", markdown.replace('\n', "\r\n"))),
            Ok(ledger)
        );
    }

    #[test]
    fn nothing_in_a_file_is_dropped_silently() {
        let line = |markdown| Ledger::from_markdown(markdown).unwrap_err().line;
        assert_eq!(line("# Notes\n\nloose words\n## State\n"), 3);
        assert_eq!(line("## State\nfine\n## Ideas\n"), 3);
    }
}
