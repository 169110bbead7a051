//! A command's errors and exit codes.

use std::io::{self, Write};
use std::process::ExitCode;

/// An error, and the exit code that it calls for.
#[derive(Debug)]
pub(crate) struct Failure {
    error: anyhow::Error,
    code: u8,
}

impl Failure {
    /// A bad argument, file or pin: running the same command again cannot help.
    pub(crate) fn usage(error: impl Into<anyhow::Error>) -> Self {
        Self { error: error.into(), code: 2 }
    }

    /// A replay differs from its baseline.
    pub(crate) fn drift(error: anyhow::Error) -> Self {
        Self { error, code: 3 }
    }

    pub(crate) fn message(&self) -> String {
        format!("{:#}", self.error)
    }

    pub(crate) fn report(self) -> ExitCode {
        let _ = writeln!(io::stderr(), "error: {}", self.message());
        ExitCode::from(self.code)
    }
}

impl<E: Into<anyhow::Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self { error: error.into(), code: 1 }
    }
}
