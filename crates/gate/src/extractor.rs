//! The model that answers a question about a result, as the gate sees it.

use std::fmt::Debug;
use std::time::Instant;

use weir_wire::provider::Usage;

use crate::blocking::Blocking;

/// A model's API. It is given no tools, and nothing that it writes can reach anything but a page.
pub trait Extractor: Debug + Send + Sync {
    /// Returns by `deadline`. It may send the prompt again only after an attempt that cost no tokens.
    fn complete(&self, io: Blocking, prompt: &Prompt<'_>, deadline: Instant) -> Completion;
}

#[derive(Clone, Copy)]
#[expect(
    missing_debug_implementations,
    reason = "a prompt quotes a result, so it must reach no log"
)]
pub struct Prompt<'a> {
    pub model: &'a str,
    pub system: &'a str,
    /// A user's message and the reply to it, which go before `user`.
    pub example: [&'a str; 2],
    pub user: &'a str,
    pub max_output_tokens: u64,
}

#[expect(missing_debug_implementations, reason = "an answer must reach no log")]
pub struct Completion {
    pub words: Result<String, ExtractionError>,
    /// What the model reported, even if it gave no answer.
    pub usage: Option<Usage>,
    pub attempts: u32,
}

/// Why a question has no answer, in words that follow "no answer, because".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExtractionError {
    #[error("too many other questions were waiting")]
    Busy,
    #[error("the model could not be reached")]
    Unreachable,
    #[error("the model is rate limited")]
    RateLimited,
    #[error("the model's server answered {0}")]
    Rejected(u16),
    #[error("the policy's max_input_tokens is more than the model can take")]
    OverWindow,
    #[error("the model took too long")]
    Timeout,
    #[error("the model refused")]
    Refused,
    #[error("the model said nothing")]
    Empty,
    #[error("the model's reply could not be read")]
    Unreadable,
}

impl ExtractionError {
    /// The outcome in a receipt.
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::Busy => "busy",
            Self::Unreachable => "unreachable",
            Self::RateLimited => "rate_limited",
            Self::Rejected(_) => "rejected",
            Self::OverWindow => "over_window",
            Self::Timeout => "timeout",
            Self::Refused => "refused",
            Self::Empty => "empty",
            Self::Unreadable => "unreadable",
        }
    }

    /// Whether the model never took the prompt, so that it cost nothing.
    pub fn is_free(self) -> bool {
        !matches!(self, Self::Timeout | Self::Refused | Self::Empty | Self::Unreadable)
    }
}
