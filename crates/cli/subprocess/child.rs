//! A running command, as a series of events.

use std::io::{self, PipeReader, Read};
use std::process::{self, Command, ExitStatus};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::signals::Signals;
use super::stdio::{self, Stream};

/// How long output is still collected after the command has exited, if something keeps a pipe open.
/// The `tee` in `make > >(tee log)` ends just after its shell.
const LINGER: Duration = Duration::from_millis(100);

#[derive(Debug)]
pub(super) enum Event<'a> {
    Output(Stream, &'a [u8]),
    Deadline,
    /// The command has been sent a signal, and Weir may soon be killed.
    Signal,
    Exit(ExitStatus),
}

/// A command in Weir's own process group, with Weir's standard input.
#[derive(Debug)]
pub(super) struct Child {
    process: process::Child,
    /// The pipes that have not reached their end.
    pipes: Vec<(Stream, PipeReader)>,
    /// Those of Weir's own streams that another process still reads.
    read_streams: Vec<Stream>,
    signals: Signals,
    /// How the command ended, and until when its pipes are read.
    exit: Option<(ExitStatus, Instant)>,
    chunk: Vec<u8>,
}

impl Child {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        let (reader, stdout) = io::pipe()?;
        let mut pipes = vec![(Stream::Stdout, reader)];
        let stderr = if stdio::are_merged() {
            stdout.try_clone()?
        } else {
            let (reader, stderr) = io::pipe()?;
            pipes.push((Stream::Stderr, reader));
            stderr
        };
        // The handlers come first, since the command may signal its own group at once.
        let signals = Signals::catch()?;
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);
        let process = command.stdout(stdout).stderr(stderr).spawn()?;
        let read_streams =
            pipes.iter().map(|&(stream, _)| stream).filter(|it| it.has_reader()).collect();
        Ok(Self { process, pipes, read_streams, signals, exit: None, chunk: vec![0; 64 * 1024] })
    }

    /// Waits for the next event, until `deadline` at most.
    pub(super) fn next(&mut self, deadline: Option<Instant>) -> io::Result<Event<'_>> {
        loop {
            let now = Instant::now();
            let deadline = match (self.exit, deadline) {
                (Some((status, _)), _) if self.pipes.is_empty() => return Ok(Event::Exit(status)),
                (Some((_, linger)), _) => Some(linger),
                (None, Some(deadline)) if deadline <= now => return Ok(Event::Deadline),
                (None, deadline) => deadline,
            };
            let ready = self.wait(deadline.map(|at| at.saturating_duration_since(now)))?;
            if ready.signal && self.forward_signals()? {
                return Ok(Event::Signal);
            }
            // The command then gets SIGPIPE, as it would from the reader itself.
            if let Some(stream) = ready.hung_up {
                self.pipes.retain(|(open, _)| *open != stream);
                self.read_streams.retain(|open| *open != stream);
                continue;
            }
            // What the command wrote itself is read however late Weir runs. It fits in the pipes,
            // so only a process that is still writing keeps them from running dry.
            if let Some((status, linger)) = self.exit
                && linger + ready.pipe.map_or(Duration::ZERO, |_| 10 * LINGER) <= now
            {
                return Ok(Event::Exit(status));
            }
            let Some(index) = ready.pipe else { continue };
            let (stream, mut pipe) = self.pipes.remove(index);
            let read = pipe.read(&mut self.chunk)?;
            if read > 0 {
                // The pipe goes last, so that a busy one does not starve the other.
                self.pipes.push((stream, pipe));
                return Ok(Event::Output(stream, &self.chunk[..read]));
            }
        }
    }

    /// The pipes that processes in the background still hold.
    pub(super) fn into_open_pipes(self) -> Vec<(Stream, PipeReader)> {
        self.pipes
    }

    fn wait(&self, timeout: Option<Duration>) -> io::Result<Ready> {
        let mut fds = vec![PollFd::new(self.signals.waker(), PollFlags::IN)];
        fds.extend(self.pipes.iter().map(|(_, pipe)| PollFd::new(pipe, PollFlags::IN)));
        // `poll` reports a hang-up whichever events it is asked for.
        fds.extend(
            self.read_streams
                .iter()
                .map(|it| PollFd::from_borrowed_fd(it.fd(), PollFlags::empty())),
        );
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        match poll(&mut fds, timeout.as_ref()) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let is_ready = |fd: &PollFd<'_>| !fd.revents().is_empty();
        let (pipes, streams) = fds[1..].split_at(self.pipes.len());
        Ok(Ready {
            signal: is_ready(&fds[0]),
            pipe: pipes.iter().position(is_ready),
            hung_up: streams.iter().position(is_ready).map(|at| self.read_streams[at]),
        })
    }

    /// Passes on the signals that Weir has caught, and says whether there were any.
    fn forward_signals(&mut self) -> io::Result<bool> {
        let any = self.signals.forward(self.exit.is_none().then_some(&self.process));
        self.reap()?;
        Ok(any)
    }

    fn reap(&mut self) -> io::Result<()> {
        if self.exit.is_none() {
            self.exit = self.process.try_wait()?.map(|status| (status, Instant::now() + LINGER));
        }
        Ok(())
    }
}

/// What a `poll` found.
struct Ready {
    signal: bool,
    /// The index of a pipe that can be read.
    pipe: Option<usize>,
    /// One of Weir's own streams whose reader has gone.
    hung_up: Option<Stream>,
}

/// SIGKILL cannot be passed on, so the kernel is asked to do that.
#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "the setting has to be made between fork and exec")]
fn die_with_parent(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, set_parent_process_death_signal};

    // SAFETY: The closure makes one system call, and neither allocates nor takes a lock.
    unsafe {
        command.pre_exec(|| {
            let _ = set_parent_process_death_signal(Some(Signal::KILL));
            Ok(())
        });
    }
}
