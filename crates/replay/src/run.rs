//! What a replay found in one mode, in the form of that mode's JSON file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use weir_events::PolicyIdentity;
use weir_gate::today;
use weir_policy::{Mode, Policy};

use crate::context::ContextTotals;
use crate::curve::Curve;
use crate::figures::size;
use crate::totals::{self, Totals};

pub(crate) const FORMAT: u32 = 1;

/// One mode's report. Its file also has the `cases` and `receipts`, which are written from the disk.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize)]
pub struct Run {
    v: u32,
    weir: String,
    pub(crate) mode: Mode,
    pub policy: PolicyIdentity,
    pub corpus: CorpusIdentity,
    pub(crate) exemptions: Vec<Exempted>,
    /// How tokens and times were worked out.
    pub estimates: String,
    pub totals: Totals,
    pub tools: BTreeMap<String, Totals>,
    /// The results that a runtime had cut already. No other figure counts them.
    pub already_cut: Option<Totals>,
    /// Only `enforce` has this, and only of conversations.
    pub context: Option<ContextTotals>,
    /// Only `enforce` has this.
    pub curve: Option<Curve>,
}

/// Identifies a corpus, so that a run can be compared with its baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CorpusIdentity {
    /// The digest of the cases and their decoded bodies.
    pub digest: String,
    pub cases: usize,
}

/// A live exemption of the policy.
#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Exempted {
    pub(crate) tool: String,
    pub(crate) route: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) calls: Option<u64>,
    pub(crate) owner: String,
    pub(crate) expires: String,
}

impl Run {
    /// A run with no figures yet.
    pub(crate) fn new(mode: Mode, policy: &Policy, corpus: CorpusIdentity) -> Self {
        let exemptions = policy.active_exemptions(today()).map(|exemption| Exempted {
            tool: exemption.scope().0.to_owned(),
            route: exemption.scope().1.map(str::to_owned),
            session: exemption.session.clone(),
            calls: exemption.calls,
            owner: exemption.owner.clone(),
            expires: exemption.expires.to_string(),
        });
        Self {
            v: FORMAT,
            weir: env!("CARGO_PKG_VERSION").to_owned(),
            mode,
            policy: policy.into(),
            corpus,
            exemptions: exemptions.collect(),
            estimates: totals::estimates(),
            totals: Totals::default(),
            tools: BTreeMap::new(),
            already_cut: None,
            context: None,
            curve: None,
        }
    }

    /// A sentence on the results that no figure counts, if there are any.
    pub fn already_cut_note(&self) -> Option<String> {
        let Totals { cases, cut, requested_bytes, .. } = self.already_cut.as_ref()?;
        Some(format!(
            "Results that the runtime had already cut are counted apart: {cases}, of {} together. The policy cuts {cut} of them further.",
            size(requested_bytes.cast_signed())
        ))
    }
}

pub(crate) fn file_name(mode: Mode) -> String {
    format!("{mode}.json")
}
