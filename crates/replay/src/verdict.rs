//! Weighs the evidence that a policy hides against the bytes that it saves.

use serde::Serialize;

use crate::case_result::CaseResult;
use crate::context::ContextTotals;
use crate::figures::{Mean, percent, ratio};
use crate::totals::{Tally, Totals};
use crate::trial::Trial;

/// With fewer labelled results than this, one result moves a share by more than `MAX_LOST`.
pub(crate) const MIN_LABELLED: usize = 20;
/// The share of the evidence that may be out of reach.
const MAX_LOST: f64 = 0.05;
/// Below this share on first pages, an agent that does not read on misses most of what it needs.
const MIN_ON_FIRST_PAGE: f64 = 0.5;

/// Whether to enforce the policy, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    pub kind: VerdictKind,
    pub headline: String,
    /// The figures behind the headline, in sentences.
    pub reasons: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictKind {
    NothingCut,
    TooFewLabels,
    LosesEvidence,
    NetLoss,
    NeedsReading,
    WorthEnforcing,
}

/// The results that the policy cut or denied. Only these say anything of it.
#[derive(Debug, Default)]
pub(crate) struct Withheld {
    count: usize,
    labelled: Tally,
    /// The evidence that a whole result shows and no page did.
    lost: Mean,
}

impl Withheld {
    pub(crate) fn add(&mut self, trial: &Trial<'_>, case: &CaseResult) {
        self.count += 1;
        if !trial.expect.is_empty() {
            let pages = trial.in_whole.iter().zip(&case.evidence_on_page);
            let lost = pages.filter(|&(&in_whole, page)| in_whole && page.is_none()).count();
            self.lost.add(lost, trial.expect.len());
            self.labelled.add(case);
        }
    }

    pub(crate) fn verdict(&self, all: &Totals, context: Option<&ContextTotals>) -> Verdict {
        let (labelled, lost) = (self.labelled.totals(), self.lost.value().unwrap_or(0.0));
        let (kind, headline) = if self.count == 0 {
            (VerdictKind::NothingCut, "The policy cuts none of these results.".to_owned())
        } else if labelled.cases < MIN_LABELLED {
            let headline = format!(
                "Too few labels for a verdict: it takes {MIN_LABELLED} cut results with labels, and this replay has {} among {}.",
                labelled.cases, self.count
            );
            (VerdictKind::TooFewLabels, headline)
        } else if lost > MAX_LOST {
            let headline =
                format!("Do not enforce yet: {} of the evidence is out of reach.", percent(lost));
            (VerdictKind::LosesEvidence, headline)
        } else if context.map_or(all.net_loss, ContextTotals::is_loss) {
            let headline = "Do not enforce yet: reading on costs more than the cuts save.";
            (VerdictKind::NetLoss, headline.to_owned())
        } else if labelled.first_page_recall < Some(MIN_ON_FIRST_PAGE) {
            let headline =
                "Enforce only if the agent reads on: most evidence is off the first page.";
            (VerdictKind::NeedsReading, headline.to_owned())
        } else {
            let headline =
                "Worth enforcing: first pages hold most of the evidence, for a net saving.";
            (VerdictKind::WorthEnforcing, headline.to_owned())
        };
        let reasons = weighing(&labelled).into_iter().chain([all.saving()]);
        let reasons = reasons.chain(context.into_iter().flat_map(ContextTotals::sentences));
        Verdict { kind, headline, reasons: reasons.chain(all.caveat()).collect() }
    }
}

fn weighing(labelled: &Totals) -> Option<String> {
    let share = |bytes| percent(ratio(bytes, labelled.requested_bytes));
    Some(format!(
        "Of the cut results with labels, first pages hold {} of the evidence in {} of the bytes. \
         With continuations, the reader reaches {} in {} of the bytes.",
        percent(labelled.first_page_recall?),
        share(labelled.delivered_bytes),
        percent(labelled.reached_recall?),
        share(labelled.delivered_bytes + labelled.continuation_bytes),
    ))
}
