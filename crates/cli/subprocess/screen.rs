//! What Weir has written to its own streams.

use std::io::{self, ErrorKind, Write};

use super::buffer::OutputBuffer;
use super::stdio::{self, Stream};

#[derive(Debug, Default)]
pub(super) struct Screen {
    pub(super) written: usize,
    /// How many of those bytes are the start of the output.
    pub(super) released: usize,
    /// Why some of them were lost, as on a full disk.
    pub(super) error: Option<io::Error>,
}

impl Screen {
    /// A reader that has gone is no error, since the command learns of it from its own pipe.
    pub(super) fn write(&mut self, mut stream: Stream, bytes: &[u8]) {
        if let Err(error) = stream.write_all(bytes)
            && !matches!(error.kind(), ErrorKind::BrokenPipe | ErrorKind::ConnectionReset)
        {
            self.error = Some(error);
        }
        self.written += bytes.len();
    }

    /// Writes what is new in `start`, a prefix of the output, to the streams that it came from.
    pub(super) fn release(&mut self, buffer: &OutputBuffer, start: &[u8]) {
        for (stream, run) in buffer.runs(self.released..start.len()) {
            self.released = run.end;
            self.write(stream, &start[run]);
        }
    }

    pub(super) fn has_notice(&self) -> bool {
        self.written > self.released
    }

    pub(super) fn is_rewritable(&self) -> bool {
        stdio::is_file_of(self.written)
    }

    /// Takes back all that was written, and says whether it could.
    pub(super) fn clear(&mut self) -> bool {
        let is_cleared = self.is_rewritable() && stdio::truncate().is_ok();
        if is_cleared {
            *self = Self::default();
        }
        is_cleared
    }
}
