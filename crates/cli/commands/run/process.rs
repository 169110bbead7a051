//! The agent's process, which shares Weir's terminal and process group.

use std::process::{Command, ExitCode};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::exit::{self, Failure};

/// Runs the agent to its end, and returns its exit code.
pub(super) fn run(command: &mut Command) -> Result<ExitCode, Failure> {
    // The terminal sends SIGINT and SIGQUIT to the agent itself, so Weir only has to outlive them.
    let mut signals = Signals::new([SIGCHLD, SIGINT, SIGQUIT, SIGTERM])?;
    let mut agent =
        command.spawn().map_err(|error| Failure::spawn(command.get_program(), &error))?;
    // This handler comes second, so that the agent inherits what `nohup` has ignored.
    signals.add_signal(SIGHUP)?;
    loop {
        if let Some(status) = agent.try_wait()? {
            return Ok(exit::code_of(status));
        }
        let passed_on = signals.wait().filter(|signal| [SIGHUP, SIGTERM].contains(signal));
        for signal in passed_on.filter_map(Signal::from_named_raw) {
            let _ = kill_process(Pid::from_child(&agent), signal);
        }
    }
}
