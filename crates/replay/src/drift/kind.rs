//! The kinds of drift, and their stable names.

use std::fmt;

use serde::{Serialize, Serializer};

/// A way in which a run can differ from its baseline. `docs/guide/replay.md` defines each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DriftKind {
    PolicyDigest,
    Corpus,
    NewExemption,
    ContinuationCalls,
    ContinuationFailures,
    LostEvidence,
    WithheldShift,
}

impl DriftKind {
    pub const ALL: [Self; 7] = [
        Self::PolicyDigest,
        Self::Corpus,
        Self::NewExemption,
        Self::ContinuationCalls,
        Self::ContinuationFailures,
        Self::LostEvidence,
        Self::WithheldShift,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::PolicyDigest => "policy_digest",
            Self::Corpus => "corpus",
            Self::NewExemption => "new_exemption",
            Self::ContinuationCalls => "continuation_calls",
            Self::ContinuationFailures => "continuation_failures",
            Self::LostEvidence => "lost_evidence",
            Self::WithheldShift => "withheld_shift",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }
}

impl fmt::Display for DriftKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Serialize for DriftKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
