//! Runs a command as if Weir were not there, but for the size of its output.

mod buffer;
mod child;
pub(crate) mod drain;
mod overflow;
mod preview;
mod screen;
mod signals;
mod stdio;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::Context;
use weir_settings::display_path;

use self::child::{Child, Event};
use self::preview::Preview;
pub(crate) use self::stdio::stdout_is_socket;
use crate::exit::Failure;
use crate::filter::{Filter, OpenCall, ToolCall};

/// Runs `command` once, prints its output within the cap, and ends as the command ended.
pub(crate) fn run(
    filter: Filter,
    call: ToolCall<'_>,
    command: &[OsString],
) -> Result<ExitCode, Failure> {
    run_with_heading(filter, call, command, "")
}

/// As [`run`], but `heading` comes before a page. Output that fits has none.
pub(crate) fn run_with_heading(
    filter: Filter,
    call: ToolCall<'_>,
    command: &[OsString],
    heading: &str,
) -> Result<ExitCode, Failure> {
    let (program, arguments) = command.split_first().context("name the command after --")?;
    let mut command = Command::new(program);
    command.args(arguments);
    signals::survive_file_size_limit()?;
    let child = Child::spawn(command).map_err(|error| Failure::spawn(program, &error))?;
    let program = display_path(Path::new(program));
    let relayed = relay(child, filter.admit(call), heading);
    // This writes the receipt, which a death by signal would lose.
    drop(filter);
    let (status, written) = relayed.with_context(|| format!("cannot wait for {program}"))?;
    // A command that has failed keeps its own code.
    if status.success() {
        written.with_context(|| format!("cannot write the output of {program}"))?;
    }
    Ok(signals::exit_like(status))
}

/// Returns how the command ended, and whether its output could be written.
fn relay(
    mut child: Child,
    mut call: OpenCall<'_>,
    heading: &str,
) -> io::Result<(ExitStatus, io::Result<()>)> {
    let mut preview = Preview::new(call.cap(), call.largest_size());
    let status = loop {
        match child.next(preview.deadline())? {
            Event::Output(stream, bytes) => {
                call.write(bytes);
                preview.push(stream, bytes);
            }
            Event::Deadline => preview.update(),
            Event::Signal => preview.flush(),
            Event::Exit(status) => break status,
        }
    };
    let leftovers = child.into_open_pipes();
    let verdict = call.finish(!status.success(), preview.taken(heading, leftovers.len()));
    match verdict.reply {
        Some(reply) => preview.finish_with_page(&[heading, &reply.page.body].concat()),
        None => preview.finish_whole(verdict.original.as_deref().unwrap_or_default()),
    }
    drain::hand_over(leftovers, preview.room());
    Ok((status, preview.close()))
}
