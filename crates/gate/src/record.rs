//! What is stored beside a result, so that any process can serve its later pages.

use serde::{Deserialize, Serialize};
use weir_cut::Layout;
use weir_policy::{Allowance, Cap, Digest};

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
    pub(crate) cap: Cap,
    /// The cap on all later pages together.
    pub(crate) allowance: Allowance,
    pub(crate) outline: Layout,
    /// Notices stay out of JSON bodies.
    pub(crate) detached: bool,
    /// What the stored text lacks of the result, in words that every page repeats.
    pub(crate) losses: Vec<String>,
}

impl Record {
    /// How much of the allowance a read may draw on. Plain paging leaves a fifth for queries.
    pub(crate) fn limit(&self, is_query: bool) -> Allowance {
        let Allowance { bytes, items, pages } = self.allowance;
        let reserve = Allowance { bytes: bytes / 5, items: items / 5, pages: pages / 5 };
        if is_query { self.allowance } else { self.allowance.saturating_sub(reserve) }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only string keys")
}
