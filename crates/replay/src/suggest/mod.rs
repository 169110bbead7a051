//! Turns receipts, and a replay's curve, into rules.

mod caps;
mod reads;
mod rules;

use std::collections::BTreeMap;
use std::io::BufRead;
use std::path::Path;

use serde::Deserialize;
use weir_events::PolicyIdentity;
use weir_pipeline::Decision;
use weir_policy::Allowance;

pub use self::caps::CapChoice;
use self::reads::Reads;
use crate::error::ReplayError;

/// What receipts say of each tool on each route.
#[derive(Debug, Default)]
pub struct Traffic {
    policy: Option<PolicyIdentity>,
    tools: BTreeMap<(String, String), ToolTraffic>,
}

#[derive(Debug, Default)]
struct ToolTraffic {
    sizes: Vec<Size>,
    /// The latest cap that pressure had not scaled.
    cap: Option<Size>,
    reads: Reads,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
struct Size {
    bytes: u64,
    #[serde(default)]
    items: u64,
}

/// The fields of a receipt that matter here.
#[derive(Deserialize)]
struct Receipt {
    event: String,
    policy: PolicyIdentity,
    route: Option<String>,
    tool: Option<String>,
    decision: Option<Decision>,
    reason: Option<String>,
    level: Option<String>,
    requested: Option<Size>,
    cap: Option<Size>,
    outcome: Option<String>,
    continuation: Option<Continuation>,
    delivered: Option<Size>,
    remaining: Option<Allowance>,
}

#[derive(Deserialize)]
struct Continuation {
    result: Option<String>,
}

impl Traffic {
    /// Adds the receipts in `lines`, which come from `path`.
    pub fn read(&mut self, path: &Path, mut lines: impl BufRead) -> Result<(), ReplayError> {
        let mut line = String::new();
        for number in 1_u64.. {
            let fault = |cause: &dyn std::fmt::Display| {
                ReplayError::input(path, format_args!("line {number} is not a receipt: {cause}"))
            };
            line.clear();
            if lines.read_line(&mut line).map_err(|error| fault(&error))? == 0 {
                break;
            }
            let json = line.trim_start_matches('\u{feff}').trim();
            match serde_json::from_str(json) {
                Ok(receipt) => self.add(receipt),
                // A running Weir may be in the middle of the last line.
                Err(error)
                    if json.is_empty()
                        || (error.is_eof() && number > 1 && !line.ends_with('\n')) => {}
                Err(error) => return Err(fault(&error)),
            }
        }
        Ok(())
    }

    fn add(&mut self, receipt: Receipt) {
        let Some(key) = receipt.tool.zip(receipt.route) else { return };
        // No rule affects exempt, denied or media results, or pages that Weir issued.
        let ignores_rules = matches!(receipt.decision, Some(Decision::Exempt | Decision::Deny))
            || matches!(receipt.reason.as_deref(), Some("media" | "issued_page"));
        match (&*receipt.event, receipt.requested) {
            ("result", Some(size)) if !ignores_rules => {
                let tool = self.tools.entry(key).or_default();
                let is_scaled =
                    matches!(receipt.level.as_deref(), Some("warning" | "high" | "critical"));
                tool.sizes.push(size);
                tool.cap = receipt.cap.filter(|_| !is_scaled).or(tool.cap);
                self.policy = Some(receipt.policy);
            }
            ("continuation", _) => {
                let tool = self.tools.entry(key).or_default();
                match (receipt.outcome.as_deref(), receipt.continuation.and_then(|of| of.result)) {
                    (Some("ok"), Some(result)) => {
                        tool.reads.add_page(result, receipt.delivered.zip(receipt.remaining));
                    }
                    (Some("budget_spent"), _) => tool.reads.add_refusal(),
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
