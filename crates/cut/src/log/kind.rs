//! What a line of output is.

/// Where a line could be several kinds, the later one wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LineKind {
    #[default]
    Blank,
    Plain,
    /// A word that often means trouble, and often does not.
    Suspect,
    /// Such a word at the head of a clause, or a remark on a line of a file.
    Complaint,
    Warning,
    /// A tool reporting its progress.
    Progress,
    /// A frame of a stack trace, or the place that a diagnostic points to.
    Frame,
    Error,
    /// The name of a test or a target that failed.
    Failure,
    /// A test that passed, or other routine output, whatever words it holds.
    Routine,
    /// A count of failures, or a tool's closing statement.
    Summary,
    /// What a CI system prints around the output.
    Scaffold,
    /// An echoed command.
    Command,
    /// The name of the job.
    Title,
    /// The start of a step of the job.
    Step,
    /// The start of what a CI system does after the job.
    Cleanup,
    /// An error that the job raised to its CI system.
    Marker,
    /// A CI system's statement that a step failed.
    Verdict,
}

impl LineKind {
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Error | Self::Failure | Self::Summary | Self::Marker | Self::Verdict)
    }

    pub(crate) fn is_routine(self) -> bool {
        matches!(self, Self::Routine | Self::Progress)
    }

    /// The score of a line of this kind by itself, from 0 to 100.
    pub(crate) fn weight(self) -> f32 {
        match self {
            Self::Verdict | Self::Marker => 100.0,
            Self::Summary => 95.0,
            Self::Error | Self::Failure => 85.0,
            Self::Complaint => 68.0,
            Self::Suspect => 42.0,
            Self::Warning => 24.0,
            _ => 0.0,
        }
    }
}
