//! How a run differs from its baseline, in the ways that need review.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use weir_settings::printable;

use crate::run::{CaseResult, Exempted, Run, Totals};

/// A shift in what is withheld of a tool's results is material if it exceeds both thresholds.
const MATERIAL_PERCENT: i64 = 10;
const MATERIAL_BYTES: i64 = 1024;

/// One difference between a run and its baseline.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    /// A stable name for the kind of difference.
    pub kind: &'static str,
    /// What differs, in words.
    pub detail: String,
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, printable(&self.detail))
    }
}

/// Every drift from `baseline` to `run`.
pub fn drift(baseline: &Run, run: &Run) -> Vec<Drift> {
    let mut found = Vec::new();
    let mut note = |kind, detail| found.push(Drift { kind, detail });
    let (old, new) = (baseline.policy.digest, run.policy.digest);
    if old != new {
        note("policy_digest", format!("the policy's digest was {old}, and is {new}"));
    }
    let (old, new) = (&baseline.corpus, &run.corpus);
    if old.digest != new.digest {
        note(
            "corpus",
            format!(
                "the corpus was {} ({} cases), and is {} ({} cases)",
                old.digest, old.cases, new.digest, new.cases
            ),
        );
    }
    for new in
        run.exemptions.iter().filter(|new| !baseline.exemptions.iter().any(|old| old.covers(new)))
    {
        note(
            "new_exemption",
            format!("{} is exempt through {}, owned by {}", new.tool, new.expires, new.owner),
        );
    }
    for (tool, new) in &run.tools {
        let old = baseline.tools.get(tool);
        let (before, now) =
            (old.map_or(0, |old| old.continuation_failures), new.continuation_failures);
        if now > before {
            note(
                "continuation_failures",
                format!("{tool} had {before} failed continuations, and has {now}"),
            );
        }
        let (before, now) = (old.map(withheld), withheld(new));
        if let Some(before) = before.filter(|&before| is_material(before, now)) {
            note(
                "withheld_shift",
                format!("requested minus effective for {tool} was {before} bytes, and is {now}"),
            );
        }
    }
    let earlier: HashMap<_, _> = baseline.cases.iter().map(|case| (&case.name, case)).collect();
    for detail in run.cases.iter().filter_map(|case| lost_evidence(earlier.get(&case.name)?, case))
    {
        note("lost_evidence", detail);
    }
    found
}

impl Exempted {
    /// An exemption that lasts longer or allows more calls than before counts as a new one.
    fn covers(&self, other: &Self) -> bool {
        (&self.tool, &self.route, &self.session) == (&other.tool, &other.route, &other.session)
            && self.expires >= other.expires
            && self.calls.unwrap_or(u64::MAX) >= other.calls.unwrap_or(u64::MAX)
    }
}

fn withheld(totals: &Totals) -> i64 {
    totals.requested_bytes.cast_signed() - totals.effective_bytes.cast_signed()
}

fn is_material(before: i64, now: i64) -> bool {
    (now - before).abs() > MATERIAL_BYTES.max(before.abs() * MATERIAL_PERCENT / 100)
}

/// Compares each expectation separately, so that gaining one piece of evidence does not hide the
/// loss of another.
fn lost_evidence(old: &CaseResult, new: &CaseResult) -> Option<String> {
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
