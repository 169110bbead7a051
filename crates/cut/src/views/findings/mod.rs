//! Selects the lines of a log that explain its outcome, for the evidence view and for the overview.
//!
//! [`scan`] reads every line, and remembers a bounded number of findings. [`plan`] makes scored
//! anchors of the findings, the end and the start. [`select`] walks outwards from each anchor, and
//! takes the best line on offer until the page is full.

pub(super) mod line_info;
pub(super) mod plan;
mod queue;
pub(super) mod scan;
pub(super) mod select;
