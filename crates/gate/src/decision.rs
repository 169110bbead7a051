//! What the gate decides about a result, and why.

use serde::{Deserialize, Serialize};

/// What `enforce` does with a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    /// It goes on untouched.
    Pass,
    /// An argument was lowered, and the result fits.
    Clamp,
    /// A page takes its place.
    Cut,
    /// An exemption lets it through whole.
    Exempt,
    /// A notice takes its place.
    Deny,
    /// There was no whole result to judge.
    Error,
}

impl Decision {
    pub(crate) const COUNT: usize = Self::Error as usize + 1;

    /// Its name in headers, receipts and labels.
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

/// Why.  `docs/receipts.md` lists them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It fits both caps.
    WithinBudget,
    /// The mode is `off`.
    ModeOff,
    /// The response has no body.
    NoBody,
    /// It is media, within the cap for that.
    Media,
    /// It is a page that Weir issued, within the cap that it was issued under.
    IssuedPage,
    /// The result comes later: this is a task's handle or a request for input.
    Interim,
    /// It fits, but has to say that an argument was lowered.
    Lowered,
    /// It has too many bytes.
    OverBytes,
    /// It has too many items.
    OverItems,
    /// Weir stopped reading it.
    OverResultLimit,
    /// A live exemption covers it.
    Exemption,
    /// It is exempt, and larger than the ceiling.
    OverCeiling,
    /// It is media, and larger than the cap for that.
    OverMedia,
    /// A session's rule refused the call, so it did not run.
    Refused,
    /// No connection to the upstream could be made.
    UpstreamUnreachable,
    /// The upstream kept Weir waiting too long.
    UpstreamTimeout,
    /// The upstream's answer broke off.
    UpstreamBroke,
    /// The answer's encoding is unknown or corrupt, so its size cannot be known.
    Undecodable,
    /// A message is over the limit on messages.
    OverMessageLimit,
    /// The upstream's answer is not a reply to the call.
    NoReply,
    /// The client left, or Weir stopped, before the result was in.
    Abandoned,
    /// Its form could not be stored, or there was no room to hold its message.
    StoreUnavailable,
    /// Weir itself failed.
    Internal,
}

impl Reason {
    /// Whether the tool can be taken to have run, and so to charge for it. A call of several rounds
    /// is charged for its last.
    pub(crate) fn is_billable(self) -> bool {
        !matches!(
            self,
            Self::Refused
                | Self::UpstreamUnreachable
                | Self::Interim
                | Self::IssuedPage
                | Self::StoreUnavailable
        )
    }

    pub(crate) fn decision(self) -> Decision {
        match self {
            Self::IssuedPage
            | Self::Interim
            | Self::WithinBudget
            | Self::ModeOff
            | Self::NoBody
            | Self::Media => Decision::Pass,
            Self::OverBytes | Self::OverItems | Self::OverResultLimit => Decision::Cut,
            Self::Lowered => Decision::Clamp,
            Self::Exemption => Decision::Exempt,
            Self::Refused | Self::OverCeiling | Self::OverMedia => Decision::Deny,
            Self::UpstreamUnreachable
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
