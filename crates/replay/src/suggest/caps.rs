//! Chooses byte caps from a replay's curve of evidence against the cap.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use weir_events::PolicyIdentity;
use weir_settings::ByteSize;

use crate::curve::{Curve, CurvePoint};
use crate::error::ReplayError;
use crate::saved::{self, KnownFormat};
use crate::verdict::MIN_LABELLED;

/// The caps that a report's curve supports: one in all, and one for each tool with enough labels.
#[derive(Debug)]
pub struct CapChoice {
    pub(super) policy: PolicyIdentity,
    pub(super) default: ChosenCap,
    pub(super) tools: BTreeMap<String, ChosenCap>,
}

#[derive(Debug)]
pub(super) struct ChosenCap {
    pub(super) bytes: u64,
    pub(super) why: String,
}

#[derive(Deserialize)]
struct Report {
    #[serde(rename = "v")]
    _format: KnownFormat,
    policy: PolicyIdentity,
    curve: Option<Curve>,
}

impl CapChoice {
    /// The smallest caps at which first pages hold the share `recall` of the evidence.
    pub fn from_report(dir: &Path, recall: f64) -> Result<Self, ReplayError> {
        let Report { policy, curve, .. } = saved::read(dir, "a report")?;
        let Curve { all, tools } = curve.ok_or_else(|| {
            ReplayError::input(dir, "this report has no curve; run `weir replay` again")
        })?;
        let default = choose(&all, recall).ok_or_else(|| {
            let labelled = all.first().map_or(0, |point| point.cases_with_expect);
            let cause = format_args!(
                "a cap needs {MIN_LABELLED} large results with labels, and this report has \
                 {labelled}; replay more of them, or suggest from receipts alone"
            );
            ReplayError::input(dir, cause)
        })?;
        let tools =
            tools.into_iter().filter_map(|(tool, points)| Some((tool, choose(&points, recall)?)));
        Ok(Self { policy, default, tools: tools.collect() })
    }
}

/// The first point that reaches `target`, or else the first that is as good as any.
fn choose(points: &[CurvePoint], target: f64) -> Option<ChosenCap> {
    let supported = points.iter().filter(|point| point.cases_with_expect >= MIN_LABELLED);
    let mut recalls = supported.filter_map(|point| Some((point, point.first_page_recall?)));
    let best = recalls.clone().map(|(_, recall)| recall).reduce(f64::max)?;
    let (point, recall) = recalls.find(|&(_, recall)| recall >= target.min(best))?;
    let mut why = format!(
        "At {}, first pages held {:.0}% of the evidence in {} labelled results.",
        ByteSize(point.cap_bytes),
        recall * 100.0,
        point.cases_with_expect
    );
    if recall < target {
        why += " No cap on the curve did better.";
    }
    Some(ChosenCap { bytes: point.cap_bytes, why })
}
