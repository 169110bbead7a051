//! A server with every process that it starts, so that all of them end together.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::exit::Failure;
use crate::settings::shown;

/// How long a server has between SIGTERM and SIGKILL.
const TERM_GRACE: Duration = Duration::from_millis(700);

#[derive(Debug)]
pub(super) struct Group {
    leader: Child,
    id: Pid,
    /// Kills the group when its input closes, which happens even if Weir is killed outright.
    watchdog: Option<Child>,
}

impl Group {
    /// Starts `command` with Weir's standard error, and gives its input and its output.
    pub(super) fn spawn(command: &[OsString]) -> Result<(Self, PipeWriter, PipeReader), Failure> {
        let (program, arguments) =
            command.split_first().context("name the server's command after --")?;
        let ((its_input, input), (output, its_output)) = (io::pipe()?, io::pipe()?);
        let leader = Command::new(program)
            .args(arguments)
            .stdin(its_input)
            .stdout(its_output)
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", shown(Path::new(program))))
            .map_err(Failure::usage)?;
        let id = leader
            .id()
            .and_then(|id| Pid::from_raw(id.try_into().ok()?))
            .context("the server has no process id")?;

        // An image without a shell still gets every other way of ending the group.
        let watchdog = Command::new("/bin/sh")
            .args(["-c", r#"read _; kill -KILL "-$0""#, &id.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        Ok((Self { leader, id, watchdog: watchdog.ok() }, input, output))
    }

    pub(super) async fn exited(&mut self) {
        let _ = self.leader.wait().await;
    }

    /// Ends the group once the server has had `patience` to leave. The code is the server's, or
    /// success if Weir had to stop it.
    pub(super) async fn end(mut self, patience: Duration) -> ExitCode {
        let by_itself = timeout(patience, self.leader.wait()).await.ok().and_then(Result::ok);
        let _ = kill_process_group(self.id, Signal::TERM);
        let _ = timeout(TERM_GRACE, self.leader.wait()).await;
        let _ = kill_process_group(self.id, Signal::KILL);
        let _ = self.leader.wait().await;
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().await;
        }

        // A shell reports death by a signal as 128 more than its number.
        let code = by_itself
            .and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
        ExitCode::from(code.map_or(0, |code| u8::try_from(code).unwrap_or(1)))
    }
}
