//! A command's errors and exit codes.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use anyhow::anyhow;
use weir_settings::printable;

/// A child's exit code as a shell reports it: death by a signal is 128 more than its number.
pub(crate) fn code_of(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).map_or(ExitCode::FAILURE, ExitCode::from)
}

/// Why `program` could not be started.
pub(crate) fn spawn_error(program: &OsStr, error: &io::Error) -> anyhow::Error {
    let program = program.to_string_lossy();
    let advice = if error.kind() == io::ErrorKind::NotFound && program.contains(' ') {
        "; give a program and each of its arguments separately, or a command line to `sh -c`"
    } else {
        ""
    };
    anyhow!("cannot run {}: {error}{advice}", printable(&program))
}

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

    /// A program could not be started. The codes are those of a shell.
    pub(crate) fn spawn(program: &OsStr, error: &io::Error) -> Self {
        let code = if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        Self { error: spawn_error(program, error), code }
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
