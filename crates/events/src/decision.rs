//! What Weir decides about a result, and why.

use serde::{Deserialize, Serialize};

/// What `enforce` does with a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// The result goes on untouched.
    Pass,
    /// An argument was lowered, and the result fits.
    Clamp,
    /// A page replaces the result.
    Cut,
    /// An exemption lets the result through whole.
    Exempt,
    /// A notice replaces the result.
    Deny,
    /// There was no whole result to decide on.
    Error,
}

impl Decision {
    pub(crate) const COUNT: usize = Self::Error as usize + 1;

    /// The name in headers, receipts and labels.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Clamp => "clamp",
            Self::Cut => "cut",
            Self::Exempt => "exempt",
            Self::Deny => "deny",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    WithinBudget,
    ModeOff,
    NoBody,
    /// The result is media, within the cap for media.
    Media,
    /// The result is a page that Weir issued, with no more than a runtime's wrapping.
    IssuedPage,
    /// The result goes to a script that the provider runs, and not to a model.
    ForScript,
    /// The result comes later: this is a task's handle or a request for input.
    Interim,
    /// The result fits, but has to say that an argument was lowered.
    Lowered,
    OverBytes,
    OverItems,
    /// The result is within its cap, but over its share of `turn.bytes`.
    OverTurn,
    /// Weir stopped reading the result.
    OverResultLimit,
    Exemption,
    /// The result is exempt, and larger than the ceiling.
    OverCeiling,
    OverMedia,
    /// A session's rule refused the call, so it did not run.
    Refused,
    UpstreamUnreachable,
    /// Weir has no access token that the upstream takes, so the call did not run.
    UpstreamUnauthorized,
    UpstreamTimeout,
    UpstreamBroke,
    /// The answer's encoding is unknown or corrupt, so its size cannot be known.
    Undecodable,
    OverMessageLimit,
    /// The upstream's answer is not a reply to the call.
    NoReply,
    /// The client left, or Weir stopped, before the result was in.
    Abandoned,
    /// The result's first form could not be stored, or there was no room to hold its message.
    StoreUnavailable,
    Internal,
}

impl Reason {
    /// Whether the tool can be taken to have run, and so to charge for it. A call of several rounds
    /// is charged for its last.
    pub fn is_billable(self) -> bool {
        !matches!(
            self,
            Self::Refused
                | Self::UpstreamUnreachable
                | Self::UpstreamUnauthorized
                | Self::Interim
                | Self::IssuedPage
                | Self::StoreUnavailable
        )
    }

    pub fn decision(self) -> Decision {
        match self {
            Self::IssuedPage
            | Self::ForScript
            | Self::Interim
            | Self::WithinBudget
            | Self::ModeOff
            | Self::NoBody
            | Self::Media => Decision::Pass,
            Self::OverBytes | Self::OverItems | Self::OverTurn | Self::OverResultLimit => {
                Decision::Cut
            }
            Self::Lowered => Decision::Clamp,
            Self::Exemption => Decision::Exempt,
            Self::Refused | Self::OverCeiling | Self::OverMedia => Decision::Deny,
            Self::UpstreamUnreachable
            | Self::UpstreamUnauthorized
            | Self::UpstreamTimeout
            | Self::UpstreamBroke
            | Self::Undecodable
            | Self::OverMessageLimit
            | Self::NoReply
            | Self::Abandoned
            | Self::StoreUnavailable
            | Self::Internal => Decision::Error,
        }
    }
}
