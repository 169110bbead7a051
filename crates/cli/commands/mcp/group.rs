//! A server with every process that it starts, so that all of them end together.

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use crate::exit::{self, Failure};

/// How long a server has between SIGTERM and SIGKILL.
const TERM_GRACE: Duration = Duration::from_millis(700);

/// Reads the server's process id, and kills both process groups when standard input closes.
const WATCHDOG_SCRIPT: &str = "trap '' TERM; read id; read _; kill -KILL ${id:+-$id} 0";

#[derive(Debug)]
pub(super) struct ProcessGroup {
    server: Child,
    /// The watchdog's group, which the server starts in, and any that the server creates, as `timeout` does.
    ids: Vec<Pid>,
    /// The watchdog's input. This pipe closes even if Weir gets SIGKILL.
    _watchdog_pipe: PipeWriter,
    watchdog: Option<Child>,
}

impl ProcessGroup {
    /// Starts `command` with Weir's standard error, and returns pipes to its input and output.
    pub(super) fn spawn(command: &[OsString]) -> Result<(Self, PipeWriter, PipeReader), Failure> {
        let (program, arguments) =
            command.split_first().context("name the server's command after --")?;

        // The watchdog starts first, so that the server is never unwatched. An image without a shell
        // has no watchdog, but keeps every other way of ending the group.
        let (watchdog_stdin, mut watchdog_pipe) = io::pipe()?;
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG_SCRIPT])
            .stdin(watchdog_stdin)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .ok();
        let group = watchdog.as_ref().and_then(id_of);

        let ((child_stdin, input), (output, child_stdout)) = (io::pipe()?, io::pipe()?);
        // A large reply then takes a few wake-ups instead of dozens.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&output, 1024 * 1024);
        let server = Command::new(program)
            .args(arguments)
            .stdin(child_stdin)
            .stdout(child_stdout)
            .process_group(Pid::as_raw(group))
            .spawn()
            .map_err(|error| Failure::usage(exit::spawn_error(program, &error)))?;
        let id = id_of(&server).context("the server has no process id")?;
        let _ = watchdog_pipe.write_all(format!("{id}\n").as_bytes());

        let ids = group.into_iter().chain([id]).collect();
        Ok((Self { server, ids, _watchdog_pipe: watchdog_pipe, watchdog }, input, output))
    }

    pub(super) async fn exited(&mut self) {
        let _ = self.server.wait().await;
    }

    /// Ends the group once the server has had `grace` to exit. The exit code is the server's, or
    /// success if Weir had to stop it.
    pub(super) async fn end(mut self, grace: Duration) -> ExitCode {
        let exit_status = timeout(grace, self.server.wait()).await.ok().and_then(Result::ok);
        self.signal(Signal::TERM);
        let _ = timeout(TERM_GRACE, self.server.wait()).await;
        self.signal(Signal::KILL);
        let _ = self.server.wait().await;
        if let Some(watchdog) = &mut self.watchdog {
            let _ = watchdog.kill().await;
        }

        exit_status.map_or(ExitCode::SUCCESS, exit::code_of)
    }

    fn signal(&self, signal: Signal) {
        for &id in &self.ids {
            let _ = kill_process_group(id, signal);
        }
    }
}

fn id_of(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
