//! What became of one case in one mode.

use serde::{Deserialize, Serialize};
use weir_pipeline::Decision;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub(crate) name: String,
    pub(crate) tool: String,
    pub(crate) decision: Decision,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) media: bool,
    /// A runtime had cut the result before it was recorded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) already_cut: bool,
    pub(crate) requested_bytes: u64,
    pub(crate) effective_bytes: u64,
    pub(crate) delivered_bytes: u64,
    pub(crate) continuation_calls: u64,
    /// The names of the queries that the first of those calls made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) queries: Vec<String>,
    pub(crate) continuation_bytes: u64,
    pub(crate) continuation_failure: Option<String>,
    /// For each entry of `expect`, the page that showed it. The first page is 1.
    pub(crate) evidence_on_page: Vec<Option<u64>>,
}

impl CaseResult {
    pub(crate) fn on_first_page(&self) -> usize {
        self.evidence_on_page.iter().filter(|&&page| page == Some(1)).count()
    }

    /// The name of the query that `page` answered, unless it was the first or a next page.
    pub(crate) fn query_of(&self, page: u64) -> Option<&str> {
        (2..).zip(&self.queries).find(|&(number, _)| number == page).map(|(_, name)| &**name)
    }

    pub(crate) fn reached(&self) -> usize {
        self.evidence_on_page.iter().flatten().count()
    }
}
