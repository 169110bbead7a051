//! What is stored beside a result, so that any process can serve its later pages.

use serde::{Deserialize, Serialize};
use weir_cut::{Budget, Outline};
use weir_policy::Digest;
use weir_store::{Grant, Spend};

use crate::receipt::Seam;
use crate::settings::Issuer;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Record {
    pub(crate) digest: Digest,
    pub(crate) issuer: Issuer,
    pub(crate) seam: Seam,
    pub(crate) route: String,
    pub(crate) tool: String,
    pub(crate) caller: Option<String>,
    /// The cap on each page.
    pub(crate) cap: Grant,
    /// The cap on all later pages together.
    pub(crate) allowance: Spend,
    pub(crate) outline: Outline,
    /// Notices stay out of JSON bodies.
    pub(crate) detached: bool,
    /// What the stored text lacks of the result, in words that every page repeats.
    pub(crate) losses: Vec<String>,
}

impl Record {
    /// How much of the allowance a read may draw on. Plain paging leaves a fifth for queries.
    pub(crate) fn limit(&self, is_query: bool) -> Spend {
        let Spend { bytes, items, pages } = self.allowance;
        let reserve = Spend { bytes: bytes / 5, items: items / 5, pages: pages / 5 };
        if is_query { self.allowance } else { self.allowance.less(reserve) }
    }
}

pub(crate) fn budget(grant: Grant) -> Budget {
    let narrow = |count| usize::try_from(count).unwrap_or(usize::MAX);
    Budget::new(narrow(grant.bytes), narrow(grant.items))
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only string keys")
}
