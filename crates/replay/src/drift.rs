//! How a run differs from its baseline, in the ways that need a person's eye.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;
use weir_settings::printable;

use crate::run::{CaseResult, Exempted, Run, Totals};

/// A shift in what is withheld of a tool's results is material past both of these.
const MATERIAL_PERCENT: i64 = 10;
const MATERIAL_BYTES: i64 = 1024;

/// One difference.
#[derive(Clone, Debug, Serialize)]
pub struct Drift {
    /// The stable name of its kind.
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
    let (was, is) = (baseline.policy.digest, run.policy.digest);
    if was != is {
        note("policy_digest", format!("the policy's digest was {was}, and is {is}"));
    }
    let (was, is) = (&baseline.corpus, &run.corpus);
    if was.digest != is.digest {
        note(
            "corpus",
            format!(
                "the corpus was {} ({} cases), and is {} ({} cases)",
                was.digest, was.cases, is.digest, is.cases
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
    for (tool, is) in &run.tools {
        let was = baseline.tools.get(tool);
        let (before, now) =
            (was.map_or(0, |was| was.continuation_failures), is.continuation_failures);
        if now > before {
            note(
                "continuation_failures",
                format!("{tool} had {before} failed continuations, and has {now}"),
            );
        }
        let (before, now) = (was.map(withheld), withheld(is));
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

/// Entry by entry, so that gaining one piece of evidence does not hide the loss of another.
fn lost_evidence(was: &CaseResult, is: &CaseResult) -> Option<String> {
    let pages = || was.evidence_on_page.iter().zip(&is.evidence_on_page);
    let unreached = pages().filter(|(was, is)| was.is_some() && is.is_none()).count();
    let later = pages().filter(|&(&was, &is)| was == Some(1) && is > Some(1)).count();
    (unreached + later > 0).then(|| {
        format!(
            "{} has lost evidence: {later} left the first page, and {unreached} out of reach",
            is.name
        )
    })
}
