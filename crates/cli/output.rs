//! Writes a command's results to standard output.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::Context;

use crate::exit::Failure;

pub(crate) fn print(text: impl Display) -> Result<(), Failure> {
    emit(format!("{text}\n").as_bytes())
}

pub(crate) fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(serde_json::to_string_pretty(value)?)
}

/// Prints advice to standard error, where it does not become part of a result.
pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "note: {text}");
}

/// Prints a page exactly. Only a terminal gets a final newline, since a page may fill its cap.
pub(crate) fn page(body: &[u8]) -> Result<(), Failure> {
    emit(body)?;
    if io::stdout().is_terminal() && !body.ends_with(b"\n") { emit(b"\n") } else { Ok(()) }
}

/// Writes `bytes` as they are. A broken pipe, as `head` causes, is not an error.
pub(crate) fn emit(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.context("cannot write to standard output")?),
    }
}

/// `println!`, with an error in place of a panic.
macro_rules! outln {
($($format:tt)+) => { $crate::output::print(format_args!($($format)+)) };
}
pub(crate) use outln;
