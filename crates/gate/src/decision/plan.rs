//! What the decision asks the pipeline to do.

use weir_cut::{Draft, Format, Layout, Page};
use weir_events::{Amount, Reason};
use weir_policy::{Allowance, Cap};

use crate::extraction::AskTerms;
use crate::extractor::ExtractionError;
use crate::result::{NoticeContext, Reply, ResultMeta};
use crate::token::Token;

#[derive(Debug)]
pub struct Plan {
    pub reason: Reason,
    /// The size of the result, and the cap that it was compared with.
    pub requested: Amount,
    pub cap: Amount,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Pass,
    /// Send this notice instead of the result.
    Withhold(Reply),
    /// Store the result, and send its first page.
    Page(Box<PagePlan>),
}

/// A first page that still lacks its token.
#[derive(Debug)]
pub struct PagePlan {
    pub(crate) layout: Layout,
    pub(crate) draft: Draft,
    pub(crate) cap: Cap,
    pub(crate) allowance: Allowance,
    pub(crate) losses: Vec<String>,
    pub(crate) remarks: Vec<String>,
    pub(crate) ask: Option<AskTerms>,
    /// The cap on a model's answer, if one should take the draft's place.
    pub(crate) answer_cap: Option<Cap>,
    /// Whether the media among the result's parts may go with the page.
    pub keep_media: bool,
}

impl Action {
    pub(super) fn withhold(notice: String) -> Self {
        let page = Page { body: notice, format: Format::Text, detached_notice: None };
        Self::Withhold(Reply { page, token: None, more: false, items: None })
    }
}

impl PagePlan {
    /// Has the notice say that this page stands in for a model's answer.
    pub fn note_failure(&mut self, error: ExtractionError) {
        self.remarks.insert(0, format!("Extraction failed: {error}."));
    }

    /// The page with a stand-in for its token, which `observe` measures and never sends.
    pub fn preview(&self, meta: &ResultMeta) -> Reply {
        let (continue_via, detached) = (&meta.continue_via, meta.detached);
        let context =
            NoticeContext { continue_via, detached, losses: &self.losses, remarks: &self.remarks };
        Reply::render(&self.draft, Some(Token::BLANK), &context)
    }
}
