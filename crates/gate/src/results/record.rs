//! What is stored beside a result, so that any process can serve its later pages.

use serde::{Deserialize, Serialize};
use weir_cut::{ContinueVia, Layout};
use weir_events::Seam;
use weir_policy::{Allowance, Cap, Digest};
use weir_store::ResultId;

use crate::config::Issuer;
use crate::result::NoticeContext;
use crate::token::Token;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) digest: Digest,
    pub(super) issuer: Issuer,
    pub(super) seam: Seam,
    pub(super) route: String,
    pub(super) tool: String,
    pub(super) caller: Option<String>,
    pub(super) cap: Cap,
    pub(super) allowance: Allowance,
    #[serde(rename = "outline")]
    pub(super) layout: Layout,
    /// Notices stay out of JSON bodies.
    pub(super) detached: bool,
    /// What the stored text lacks of the result, in sentences that every page repeats.
    pub(super) losses: Vec<String>,
}

impl Record {
    /// How much of the allowance a read may use. Plain paging leaves a fifth for queries.
    pub(super) fn limit(&self, is_query: bool) -> Allowance {
        let Allowance { bytes, items, pages } = self.allowance;
        let for_queries = Allowance { bytes: bytes / 5, items: items / 5, pages: pages / 5 };
        if is_query { self.allowance } else { self.allowance.saturating_sub(for_queries) }
    }

    pub(super) fn notice<'a>(
        &'a self,
        continue_via: &'a ContinueVia,
        remarks: &'a [String],
    ) -> NoticeContext<'a> {
        NoticeContext { continue_via, detached: self.detached, losses: &self.losses, remarks }
    }
}

/// A result that has been stored: everything but its text that it takes to store it again.
#[derive(Debug, Serialize, Deserialize)]
pub struct CommittedResult {
    pub(super) token: Token,
    pub(super) cursor: String,
    pub(super) record: Record,
    pub(super) size: usize,
    pub(super) as_text: bool,
}

impl CommittedResult {
    pub fn id(&self) -> ResultId {
        self.token.result()
    }
}
