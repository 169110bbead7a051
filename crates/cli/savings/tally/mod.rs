//! Adds up receipts. Processes share a file, so no total depends on the order of its lines.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weir_events::BYTES_PER_TOKEN;

use super::receipt::{Extraction, Receipt};
use super::stats::{Cut, ExtractionTotals, Stats, Totals};

const LATEST_CUTS: usize = 5;

/// The receipts that count.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub(crate) since: Option<Timestamp>,
    pub(crate) session: Option<String>,
}

/// Totals by tool, kept apart under a session or a result until it is known whether they count.
type Pending = BTreeMap<String, BTreeMap<String, Totals>>;

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    scope: Scope,
    first: Option<Timestamp>,
    tools: BTreeMap<String, Totals>,
    latest_cuts: Vec<Cut>,
    skipped_lines: u64,
    /// The sessions in which a hook has seen a result.
    hooked: BTreeSet<String>,
    /// The results that a provider route did not cut, by session. A hook may have counted them.
    uncut: Pending,
    /// The ids of the stored results of the scope's session.
    results: BTreeSet<String>,
    /// The continuations of other results, by id. A result's receipt may come after its first read's.
    #[serde(skip)]
    unclaimed: Pending,
}

impl Tally {
    pub(crate) fn new(scope: Scope) -> Self {
        Self { scope, ..Self::default() }
    }

    pub(crate) fn add_line(&mut self, line: &[u8]) {
        let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        match serde_json::from_slice::<Receipt>(json) {
            Ok(receipt) if receipt.event == "result" => self.add_result(receipt),
            Ok(receipt) if receipt.event == "continuation" => self.add_continuation(receipt),
            Ok(receipt) if receipt.event == "extraction" => match serde_json::from_slice(json) {
                Ok(extraction) => self.add_extraction(receipt, &extraction),
                Err(_) => self.skipped_lines += 1,
            },
            Err(_) if !json.is_empty() => self.skipped_lines += 1,
            _ => {}
        }
    }

    pub(crate) fn finish(self) -> Stats {
        let Self { first, mut tools, latest_cuts, skipped_lines, hooked, uncut, .. } = self;
        let unhooked = uncut.into_iter().filter(|(session, _)| !hooked.contains(session));
        for (tool, totals) in unhooked.flat_map(|(_, tools)| tools) {
            *tools.entry(tool).or_default() += totals;
        }
        let mut totals = Totals::default();
        for &of_tool in tools.values() {
            totals += of_tool;
        }
        Stats { since: first, totals, tools, latest_cuts, skipped_lines }
    }

    fn add_result(&mut self, receipt: Receipt) {
        let Receipt { time, seam, session, decision, applied, requested, delivered, .. } = receipt;
        if self.scope.session.is_some() {
            if session != self.scope.session {
                return;
            }
            self.claim(receipt.continuation.result);
        }
        if seam.as_deref() == Some("hook") {
            self.hooked.extend(session.clone());
        }
        if receipt.reason.as_deref() == Some("issued_page") || !self.scope.includes(time) {
            return;
        }
        self.start_by(time);

        let (tool, is_over) =
            (receipt.tool.unwrap_or_default(), decision.as_deref() == Some("cut"));
        let (requested_bytes, delivered_bytes) = (requested.bytes, delivered.bytes);
        let tools = match &session {
            Some(session) if seam.as_deref() == Some("provider") && !is_over => {
                self.uncut.entry(session.clone()).or_default()
            }
            _ => &mut self.tools,
        };
        *tools.entry(tool.clone()).or_default() += Totals {
            results: 1,
            cut: (is_over && applied).into(),
            observed_cuts: (is_over && !applied).into(),
            requested_bytes,
            delivered_bytes,
            net_saved_bytes: i128::from(requested_bytes) - i128::from(delivered_bytes),
            ..Totals::default()
        };
        if is_over && applied {
            let latest = &mut self.latest_cuts;
            latest.insert(0, Cut { time, tool, session, requested_bytes, delivered_bytes });
            latest.sort_by_key(|cut| Reverse(cut.time));
            latest.truncate(LATEST_CUTS);
        }
    }

    fn add_continuation(&mut self, receipt: Receipt) {
        let Receipt { time, tool, outcome, delivered, continuation, .. } = receipt;
        if outcome.as_deref() != Some("ok") || !self.scope.includes(time) {
            return;
        }
        let result = continuation.result.unwrap_or_default();
        let tools = if self.scope.session.is_none() || self.results.contains(&result) {
            self.start_by(time);
            &mut self.tools
        } else {
            self.unclaimed.entry(result).or_default()
        };
        *tools.entry(tool.unwrap_or_default()).or_default() += Totals {
            continuation_calls: 1,
            continuation_bytes: delivered.bytes,
            net_saved_bytes: -i128::from(delivered.bytes),
            ..Totals::default()
        };
    }

    /// What another model had to read and write was not saved, so it counts against the saving.
    fn add_extraction(&mut self, receipt: Receipt, extraction: &Extraction) {
        let is_in_session = self.scope.session.is_none() || receipt.session == self.scope.session;
        if !is_in_session || !self.scope.includes(receipt.time) {
            return;
        }
        self.start_by(receipt.time);
        let (tokens, seconds) = (extraction.tokens.total(), extraction.duration_ms / 1000.0);
        let cost_usd = extraction.cost_usd.unwrap_or_default();
        *self.tools.entry(receipt.tool.unwrap_or_default()).or_default() += Totals {
            extraction: Some(ExtractionTotals { calls: 1, tokens, cost_usd, seconds }),
            net_saved_bytes: -i128::from(tokens) * i128::from(BYTES_PER_TOKEN),
            ..Totals::default()
        };
    }

    /// Counts the continuations of `result`, past and future, for the scope's session.
    fn claim(&mut self, result: Option<String>) {
        let Some(result) = result else { return };
        for (tool, totals) in self.unclaimed.remove(&result).unwrap_or_default() {
            *self.tools.entry(tool).or_default() += totals;
        }
        self.results.insert(result);
    }

    fn start_by(&mut self, time: Timestamp) {
        self.first = Some(self.first.map_or(time, |first| first.min(time)));
    }
}

impl Scope {
    fn includes(&self, time: Timestamp) -> bool {
        self.since.is_none_or(|since| time >= since)
    }
}

#[cfg(test)]
mod tests;
