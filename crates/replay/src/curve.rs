//! Evidence and bytes against the cap.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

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
