//! What is stored beside a result, so that any process can serve its later pages.

use serde::{Deserialize, Serialize};
use weir_cut::{ContinueVia, Layout};
use weir_events::Seam;
use weir_policy::{Allowance, Cap, Digest};
use weir_store::ResultId;

use crate::config::Issuer;
use crate::extraction::AskTerms;
use crate::gate::Gate;
use crate::result::NoticeContext;
use crate::token::Token;

#[derive(Clone, Debug, Serialize, Deserialize)]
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
    /// `None` leaves the directions to each read, as in a record from before this field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) directions: Option<Directions>,
    /// `None` keeps the result from any model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) ask: Option<AskTerms>,
    /// With `ask`, the name of the policy, whose mode decides whether a model may be called.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) policy: Option<String>,
}

/// What a first page told its reader, where a later read could not work that out for itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Directions {
    /// The model's name for its reading tool. The tool may reach Weir through any seam, and the
    /// model may have no other means.
    Tool(String),
    /// The base URL at which the reader finds Weir.
    Url(String),
}

impl Directions {
    pub(super) fn of(seam: Seam, first_page: &ContinueVia) -> Option<Self> {
        match first_page {
            ContinueVia::Tool(name) if seam == Seam::Provider => Some(Self::Tool(name.clone())),
            ContinueVia::Http(base) if !base.is_empty() => Some(Self::Url(base.clone())),
            _ => None,
        }
    }
}

impl Record {
    /// How a later page tells its reader to continue, given what the seam of the read `offers`.
    pub(super) fn continue_via(&self, offers: &ContinueVia) -> ContinueVia {
        match (&self.directions, offers) {
            (Some(Directions::Tool(name)), _) => ContinueVia::Tool(name.clone()),
            (Some(Directions::Url(first)), ContinueVia::Http(base)) if base.is_empty() => {
                ContinueVia::Http(first.clone())
            }
            _ => offers.clone(),
        }
    }

    /// Whether the result's notices suggest `ask`.
    pub(super) fn suggests_ask(&self, gate: &Gate) -> bool {
        gate.config.extractor.is_some()
            && self.ask.as_ref().is_some_and(|ask| ask.extraction.calls > 0)
    }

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
#[derive(Clone, Debug, Serialize, Deserialize)]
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
