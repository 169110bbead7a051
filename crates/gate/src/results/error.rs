//! Why a token got no page, in words that tell a model what to do next.

use std::time::Duration;

use weir_cut::BadQuery;

use crate::extractor::ExtractionError;

/// A read that fails costs nothing of the allowance.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    #[error("{0}")]
    BadQuery(String),
    #[error(
        "This query did not finish within {0:?}. It cost nothing. Ask for less: narrow it with \
         lines, bytes, items or select, use a plainer pattern or a statement that joins fewer \
         rows, and send one query at a time."
    )]
    QueryTimeout(Duration),
    #[error(
        "The allowance for paging through this result is spent. Do not retry. What is left is kept \
         for queries: use the same token with a search or a range."
    )]
    PagingSpent,
    #[error(
        "The allowance for reading this result is spent. Do not retry. Work with what you have \
         read, or call the tool with a narrower request."
    )]
    BudgetSpent,
    #[error(
        "The questions that a model may answer about this result are spent. Do not ask again. The same \
         token still takes a search or a range."
    )]
    CallsSpent,
    #[error(
        "There is no answer, because {0}. The result is still stored: use the same token with about, a \
         search or a range."
    )]
    ExtractionFailed(ExtractionError),
    /// The token is altered, forged or another caller's.
    #[error(
        "This is not a token that Weir issued to you. Do not retry it. Copy the token exactly from \
         the notice on the page."
    )]
    InvalidToken,
    #[error(
        "The policy has changed since this token was issued. Do not retry it. If you still need \
         the rest, call the tool again."
    )]
    PolicyChanged,
    #[error(
        "This result has expired and is no longer stored. Do not retry this token. If you still \
         need the rest, call the tool again."
    )]
    Expired,
    #[error(
        "Weir cannot reach its store, so the rest is unavailable for now. Carry on with what you \
         have; the token may work later."
    )]
    StoreUnavailable,
}

impl ReadError {
    /// The stable name that programs match on.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadQuery(_) => "bad_query",
            Self::QueryTimeout(_) => "query_timeout",
            Self::PagingSpent | Self::BudgetSpent | Self::CallsSpent => "budget_spent",
            Self::ExtractionFailed(_) => "branch_failed",
            Self::InvalidToken => "invalid_token",
            Self::PolicyChanged => "policy_changed",
            Self::Expired => "expired",
            Self::StoreUnavailable => "store_unavailable",
        }
    }

    pub(super) fn store_failed(error: impl std::fmt::Display) -> Self {
        tracing::error!(%error, "cannot read from the store");
        Self::StoreUnavailable
    }
}

impl From<BadQuery> for ReadError {
    fn from(bad: BadQuery) -> Self {
        Self::BadQuery(bad.to_string())
    }
}
