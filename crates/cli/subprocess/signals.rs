//! The signals that Weir catches on a command's behalf.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitCode, ExitStatus};
use std::ptr;
use std::sync::Arc;

use rustix::process::{Pid, Resource, Rlimit, Signal, getpid, getsid, kill_process, setrlimit};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXFSZ};
use signal_hook::iterator::backend::SignalDelivery;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::siginfo::{Cause, Origin};
use signal_hook::low_level::{emulate_default_handler, pipe};

use crate::exit;

const FORWARDED: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

#[derive(Debug)]
pub(super) struct Signals(SignalDelivery<UnixStream, WithOrigin>);

impl Signals {
    /// Catches SIGCHLD and the signals to forward. One that `nohup` has ignored is left so, for the
    /// command to inherit.
    pub(super) fn catch() -> io::Result<Self> {
        let caught: Vec<_> =
            FORWARDED.into_iter().filter(|&signal| !is_ignored(signal)).chain([SIGCHLD]).collect();
        let (reader, writer) = UnixStream::pair()?;
        let delivery =
            SignalDelivery::with_pipe(reader, writer.try_clone()?, WithOrigin::default(), &caught)?;
        // Those handlers wake the reader with `send`, which Codex's sandbox forbids. These fall back
        // on `write`.
        for signal in caught {
            pipe::register(signal, writer.try_clone()?)?;
        }
        Ok(Self(delivery))
    }

    /// A socket that can be read once a signal has come.
    pub(super) fn waker(&self) -> &UnixStream {
        self.0.get_read()
    }

    /// Passes what has come on to `command`, if it still runs, and says whether there was anything.
    pub(super) fn forward(&mut self, command: Option<&Child>) -> bool {
        let mut any = false;
        for origin in self.0.pending().filter(|origin| origin.signal != SIGCHLD) {
            any = true;
            if let Some(pid) = command.map(Pid::from_child)
                && !has_reached(&origin, pid)
                && let Some(signal) = Signal::from_named_raw(origin.signal)
            {
                let _ = kill_process(pid, signal);
            }
        }
        any
    }
}

/// Whether a signal is known to have gone to the whole process group, and so to `command`.
fn has_reached(origin: &Origin, command: Pid) -> bool {
    if origin.cause == Cause::Kernel {
        // A terminal signals the group, but it tells only the session's leader of a hang-up.
        return origin.signal != SIGHUP || getsid(None) != Ok(getpid());
    }
    // The command has run `kill 0`.
    origin.process.is_some_and(|sender| sender.pid == command.as_raw_pid())
}

/// Makes a write past `ulimit -f` fail as one to a full disk does, where it would have killed Weir.
/// A command still starts with the signal as Weir found it, since `exec` resets a handler.
pub(super) fn survive_file_size_limit() -> io::Result<()> {
    if !is_ignored(SIGXFSZ) {
        signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    }
    Ok(())
}

#[expect(unsafe_code, reason = "no safe interface reads a signal's action")]
fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: With no new action, the call only fills in `action`, for which zeros are valid too.
    unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init().sa_sigaction == libc::SIG_IGN
    }
}

/// The command's exit code. If a signal ended the command, the same signal ends Weir here.
pub(super) fn exit_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        // Weir's own core dump would overwrite the command's.
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
        let _ = emulate_default_handler(signal);
    }
    exit::code_of(status)
}
