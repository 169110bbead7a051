//! Weir's own standard output and standard error, which a command's output goes on to.

use std::io::{self, Write};
use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{FileType, SeekFrom, fstat, ftruncate, seek};
use rustix::stdio::{stderr, stdout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub(super) fn fd(self) -> BorrowedFd<'static> {
        match self {
            Self::Stdout => stdout(),
            Self::Stderr => stderr(),
        }
    }

    /// Whether another process reads the stream, and so may close it.
    pub(super) fn has_reader(self) -> bool {
        matches!(self.file_type(), FileType::Fifo | FileType::Socket)
    }

    fn file_type(self) -> FileType {
        fstat(self.fd()).map_or(FileType::Unknown, |stat| FileType::from_raw_mode(stat.st_mode))
    }
}

/// Writes are unbuffered. They wait for a slow reader even if that reader made the pipe non-blocking.
impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(self.fd(), bytes) {
                Err(rustix::io::Errno::AGAIN) => {
                    poll(&mut [PollFd::new(&self.fd(), PollFlags::OUT)], None)?;
                }
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether both streams lead to one place, as after `2>&1`, so that their order matters.
pub(super) fn are_merged() -> bool {
    let identity = |fd| fstat(fd).ok().map(|stat| (stat.st_dev, stat.st_ino));
    identity(stdout()) == identity(stderr())
}

/// Whether both streams lead to a regular file that holds exactly `size` bytes. If Weir wrote that
/// many, it is the file's only writer and may start the file again.
pub(super) fn is_file_of(size: usize) -> bool {
    are_merged()
        && Stream::Stdout.file_type().is_file()
        && fstat(stdout()).is_ok_and(|stat| usize::try_from(stat.st_size) == Ok(size))
}

pub(crate) fn stdout_is_socket() -> bool {
    Stream::Stdout.file_type().is_socket()
}

/// Empties the file that the streams lead to.
pub(super) fn truncate() -> io::Result<()> {
    ftruncate(stdout(), 0)?;
    seek(stdout(), SeekFrom::Start(0))?;
    Ok(())
}
