//! How a run differs from its baseline, in the ways that need review.

mod baseline;
mod kind;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::Serialize;
use weir_settings::printable;

use self::baseline::{Baseline, CaseFigures};
pub use self::kind::DriftKind;
use crate::case_result::CaseResult;
use crate::error::ReplayError;
use crate::run::{Exempted, Run};
use crate::saved;
use crate::totals::Totals;

/// A change in a tool's figure is material if it exceeds both this share and the figure's own floor.
const MATERIAL_PERCENT: u64 = 10;
const MATERIAL_BYTES: u64 = 1024;
const MATERIAL_CALLS: u64 = 2;

/// One difference between a run and its baseline.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    pub kind: DriftKind,
    /// What differs, in words.
    pub detail: String,
    /// Whether the operator accepts this kind, so that it does not fail the replay.
    pub allowed: bool,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let allowed = if self.allowed { " (allowed)" } else { "" };
        write!(f, "{}{allowed}: {}", self.kind, printable(&self.detail))
    }
}

/// Compares a run with its baseline, one case at a time and then by its totals.
#[derive(Debug)]
pub struct Comparison {
    baseline: Baseline,
    allowed: Vec<DriftKind>,
    /// Each tool's continuation calls before and now, in the cases that both runs have.
    calls: BTreeMap<String, (u64, u64)>,
    lost_evidence: Vec<String>,
}

impl Comparison {
    /// Starts a comparison with the `enforce` run of the report in `dir`.
    pub fn open(dir: &Path, allowed: &[DriftKind]) -> Result<Self, ReplayError> {
        Ok(Self {
            baseline: saved::read(dir, "a baseline")?,
            allowed: allowed.to_vec(),
            calls: BTreeMap::new(),
            lost_evidence: Vec::new(),
        })
    }

    /// Compares one case of the `enforce` run.
    pub(crate) fn add(&mut self, case: &CaseResult) {
        let Some(old) = self.baseline.cases.get(&case.name) else { return };
        let (before, now) = self.calls.entry(case.tool.clone()).or_default();
        *before = before.saturating_add(old.continuation_calls);
        *now += case.continuation_calls;
        self.lost_evidence.extend(lost_evidence(old, case));
    }

    /// Every drift from the baseline to `run`.
    pub(crate) fn finish(self, run: &Run) -> Vec<Drift> {
        let tools = run.tools.iter().flat_map(|(tool, totals)| self.of_tool(tool, totals));
        let cases = self.lost_evidence.iter().map(|lost| (DriftKind::LostEvidence, lost.clone()));
        let found = self.of_inputs(run).into_iter().chain(tools).chain(cases);
        found
            .map(|(kind, detail)| Drift { kind, detail, allowed: self.allowed.contains(&kind) })
            .collect()
    }

    /// How the policy and the corpus differ.
    fn of_inputs(&self, run: &Run) -> Vec<(DriftKind, String)> {
        let mut found = Vec::new();
        let (old, new) = (self.baseline.policy.digest, run.policy.digest);
        if old != new {
            let detail = format!("the policy's digest was {old}, and is {new}");
            found.push((DriftKind::PolicyDigest, detail));
        }
        let (old, new) = (&self.baseline.corpus, &run.corpus);
        if old.digest != new.digest {
            let detail = format!(
                "the corpus was {} ({} cases), and is {} ({} cases)",
                old.digest, old.cases, new.digest, new.cases
            );
            found.push((DriftKind::Corpus, detail));
        }
        for new in &run.exemptions {
            if !self.baseline.exemptions.iter().any(|old| old.covers(new)) {
                let Exempted { tool, expires, owner, .. } = new;
                let detail = format!("{tool} is exempt through {expires}, owned by {owner}");
                found.push((DriftKind::NewExemption, detail));
            }
        }
        found
    }

    fn of_tool(&self, tool: &str, new: &Totals) -> Vec<(DriftKind, String)> {
        let (mut found, old) = (Vec::new(), self.baseline.tools.get(tool));
        if let Some(&(before, now)) = self.calls.get(tool)
            && is_material(now.saturating_sub(before), before, MATERIAL_CALLS)
        {
            let detail = format!("{tool} took {before} continuation calls, and takes {now}");
            found.push((DriftKind::ContinuationCalls, detail));
        }
        let (before, now) =
            (old.map_or(0, |old| old.continuation_failures), new.continuation_failures);
        if now > before {
            let detail = format!("{tool} had {before} failed continuations, and has {now}");
            found.push((DriftKind::ContinuationFailures, detail));
        }
        let now = withheld(new.requested_bytes, new.effective_bytes);
        if let Some(before) = old.map(|old| withheld(old.requested_bytes, old.effective_bytes))
            && is_material(now.abs_diff(before), before.unsigned_abs(), MATERIAL_BYTES)
        {
            let detail =
                format!("requested minus effective for {tool} was {before} bytes, and is {now}");
            found.push((DriftKind::WithheldShift, detail));
        }
        found
    }
}

impl Exempted {
    /// An exemption that lasts longer or allows more calls than before counts as a new one.
    fn covers(&self, other: &Self) -> bool {
        (&self.tool, &self.route, &self.session) == (&other.tool, &other.route, &other.session)
            && self.expires >= other.expires
            && self.calls.unwrap_or(u64::MAX) >= other.calls.unwrap_or(u64::MAX)
    }
}

fn withheld(requested: u64, effective: u64) -> i64 {
    requested.wrapping_sub(effective).cast_signed()
}

fn is_material(change: u64, before: u64, floor: u64) -> bool {
    change > floor.max(before.saturating_mul(MATERIAL_PERCENT) / 100)
}

/// Compares each expectation separately, so that gaining one piece of evidence does not hide the
/// loss of another.
fn lost_evidence(old: &CaseFigures, new: &CaseResult) -> Option<String> {
    let pages = || old.evidence_on_page.iter().zip(&new.evidence_on_page);
    let unreached = pages().filter(|(old, new)| old.is_some() && new.is_none()).count();
    let later = pages().filter(|&(&old, &new)| old == Some(1) && new > Some(1)).count();
    (unreached + later > 0).then(|| {
        format!(
            "{} has lost evidence: {later} left the first page, and {unreached} out of reach",
            new.name
        )
    })
}
