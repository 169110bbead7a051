//! Evidence and bytes against the cap.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_gate::Admission;
use weir_gate::decision::{Action, Body, DecodedResult, decide};
use weir_pipeline::{Decision, Hints};
use weir_policy::Policy;

use crate::case_result::CaseResult;
use crate::figures::Mean;
use crate::reader;
use crate::trial::Trial;

const CAPS: [u64; 6] = [2 << 10, 4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10];

/// What first pages would hold if the policy had another byte cap. It is `curve` in `enforce.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Curve {
    /// One point for each cap, from the smallest.
    pub all: Vec<CurvePoint>,
    /// The same for each tool.
    pub tools: BTreeMap<String, Vec<CurvePoint>>,
}

/// The first pages of a set of cases under one cap.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct CurvePoint {
    pub cap_bytes: u64,
    /// The cases that have labels and exceed the smallest cap. They are the same at every point.
    pub cases_with_expect: usize,
    /// The share of each such case's evidence that is on its first page, averaged over them.
    pub first_page_recall: Option<f64>,
    /// The cases that this cap cuts, with or without labels.
    pub cut: usize,
    pub requested_bytes: u64,
    pub delivered_bytes: u64,
}

/// The running sums behind a [`Curve`].
#[derive(Debug, Default)]
pub(crate) struct CurveTally {
    all: Sums,
    tools: BTreeMap<String, Sums>,
}

#[derive(Debug, Default)]
struct Sums([(CurvePoint, Mean); CAPS.len()]);

/// What the model gets of one result under one cap.
#[derive(Clone, Copy)]
struct FirstPage {
    is_cut: bool,
    bytes: u64,
    found: usize,
}

impl CurveTally {
    /// Adds a case, which the policy as it stands has `enforced`.
    pub(crate) fn add(&mut self, policy: &Policy, trial: &Trial<'_>, enforced: &CaseResult) {
        // No cap applies to these.
        if trial.is_media || matches!(enforced.decision, Decision::Exempt | Decision::Deny) {
            return;
        }
        let pages = CAPS.map(|cap| first_page(policy, trial, enforced, cap));
        let expected = if enforced.requested_bytes > CAPS[0] { trial.expect.len() } else { 0 };
        for sums in [&mut self.all, self.tools.entry(enforced.tool.clone()).or_default()] {
            for ((point, recall), page) in sums.0.iter_mut().zip(pages) {
                point.cut += usize::from(page.is_cut);
                point.requested_bytes += enforced.requested_bytes;
                point.delivered_bytes += page.bytes;
                recall.add(page.found, expected);
            }
        }
    }

    pub(crate) fn finish(self) -> Curve {
        let tools = self.tools.into_iter().map(|(tool, sums)| (tool, sums.points()));
        Curve { all: self.all.points(), tools: tools.collect() }
    }
}

impl Sums {
    fn points(&self) -> Vec<CurvePoint> {
        let point = |(&(sums, recall), cap_bytes): (&(_, Mean), _)| CurvePoint {
            cap_bytes,
            cases_with_expect: recall.count(),
            first_page_recall: recall.value(),
            ..sums
        };
        self.0.iter().zip(CAPS).map(point).collect()
    }
}

/// Asks the gate's pure decision, so that no result is stored once for each cap.
fn first_page(policy: &Policy, trial: &Trial<'_>, enforced: &CaseResult, cap: u64) -> FirstPage {
    let count = |shown: &[bool]| shown.iter().filter(|&&shown| shown).count();
    let size = enforced.requested_bytes;
    let whole = FirstPage { is_cut: false, bytes: size, found: count(&trial.in_whole) };
    if size <= cap && enforced.decision != Decision::Cut {
        return whole;
    }
    let mut terms = policy.terms(&trial.call.route, &*trial.call.tool);
    terms.initial.bytes = cap;
    let admission = Admission { call: trial.call.clone(), exempt: false, level: None, clamp: None };
    let meta = trial.meta();
    let result = DecodedResult {
        body: Body::Text(trial.text.as_bytes()),
        size: trial.body.len() as u64,
        truncation: None,
        losses: &[],
        saved_in: None,
        issued_page_limit: None,
        meta: &meta,
    };
    let page = match decide(&terms, &admission, &result, Hints::default).action {
        Action::Pass => return whole,
        Action::Withhold(notice) => notice.page,
        Action::Page(plan) => plan.preview(&meta).page,
    };
    let found = count(&trial.shown_in(reader::content(&page)));
    FirstPage { is_cut: true, bytes: page.body.len() as u64, found }
}
