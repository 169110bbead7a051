//! Keeps reading for a process that outlives its command, as the server in `server &` does.
//!
//! Such a process would die of SIGPIPE once Weir had exited, and Weir must exit with the command. So
//! each open pipe goes to a `weir drain` of its own, which passes on what the cap still has room for.

use std::io::{self, PipeReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use weir_server::config::Limits;

use super::overflow::{NOTICE_BYTES, Overflow};
use super::stdio::Stream;
use crate::exit::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How many bytes may be passed on [default: all]
    room: Option<usize>,
}

/// Starts a drain for each of `pipes`. They share `room`.
pub(super) fn hand_over(pipes: Vec<(Stream, PipeReader)>, room: Option<usize>) {
    let count = pipes.len();
    for (stream, pipe) in pipes {
        if let Err(error) = spawn(stream, pipe, room.map(|room| room / count)) {
            tracing::warn!(%error, "cannot keep reading a background process's output");
        }
    }
}

fn spawn(stream: Stream, pipe: PipeReader, room: Option<usize>) -> io::Result<()> {
    Command::new(std::env::current_exe()?)
        .arg("drain")
        .args(room.map(|room| room.to_string()))
        .stdin(pipe)
        .stdout(stream.fd().try_clone_to_owned()?)
        .stderr(Stdio::null())
        .current_dir("/")
        // A daemon survives a signal to the command's group, so its reader has to as well.
        .process_group(0)
        .spawn()
        .map(drop)
}

pub(crate) fn run(args: &Args) -> Result<(), Failure> {
    super::signals::survive_file_size_limit()?;
    let (mut input, mut output) = (io::stdin().lock(), Stream::Stdout);
    let room = args.room.unwrap_or(usize::MAX);
    io::copy(&mut input.by_ref().take(room.saturating_sub(NOTICE_BYTES) as u64), &mut output)?;

    let mut overflow = None;
    let mut chunk = vec![0; 64 * 1024];
    while let read @ 1.. = input.read(&mut chunk)? {
        overflow.get_or_insert_with(|| announce(room)).write(&chunk[..read]);
    }
    Ok(())
}

/// Makes the file for the rest of the output, and names it if there is room to.
fn announce(room: usize) -> Overflow {
    let limit = usize::try_from(Limits::default().result_bytes).unwrap_or(usize::MAX);
    let mut overflow = Overflow::create(limit);
    let what = "A process in the background has printed more than the cap has room for.";
    let notice = format!("\n{}", overflow.notice(what, "The rest is in"));
    if notice.len() <= room && Stream::Stdout.write_all(notice.as_bytes()).is_ok() {
        overflow.keep();
    }
    overflow
}
