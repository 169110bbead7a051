//! The two ends of a command's output, and the stream that each part came from.

use std::ops::Range;

use super::stdio::Stream;

/// Output that changes streams more often than this is far over any cap.
const MAX_RUNS: usize = 64 * 1024;

#[derive(Debug)]
pub(super) struct OutputBuffer {
    /// How many bytes are kept of each end.
    kept: usize,
    start: Vec<u8>,
    end: Vec<u8>,
    size: usize,
    /// Each stretch of one stream, with the offset at which it starts.
    runs: Vec<(Stream, usize)>,
}

impl OutputBuffer {
    pub(super) fn new(kept: usize) -> Self {
        Self { kept, start: Vec::new(), end: Vec::new(), size: 0, runs: Vec::new() }
    }

    pub(super) fn push(&mut self, stream: Stream, bytes: &[u8]) {
        if self.runs.len() < MAX_RUNS && self.runs.last().is_none_or(|(last, _)| *last != stream) {
            self.runs.push((stream, self.size));
        }
        self.size += bytes.len();
        self.start.extend(&bytes[..bytes.len().min(self.kept - self.start.len())]);
        self.end.extend(&bytes[bytes.len().saturating_sub(self.kept)..]);
        self.end.drain(..self.end.len().saturating_sub(self.kept));
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn start(&self) -> &[u8] {
        &self.start
    }

    /// The whole output if it is within `limit`, or else as many of its first lines as are.
    pub(super) fn first_lines(&self, limit: usize) -> &[u8] {
        if self.size <= limit {
            return &self.start;
        }
        let bytes = &self.start[..limit.min(self.start.len())];
        &bytes[..bytes.iter().rposition(ends_line).map_or(0, |at| at + 1)]
    }

    /// As many of the last lines as are within `limit`, which is less than the output.
    pub(super) fn last_lines(&self, limit: usize) -> &[u8] {
        let bytes = &self.end[self.end.len().saturating_sub(limit + 1)..];
        bytes.iter().position(ends_line).map_or(&[], |at| &bytes[at + 1..])
    }

    /// Splits a range of the output by stream.
    pub(super) fn runs(&self, range: Range<usize>) -> Vec<(Stream, Range<usize>)> {
        let ends = self.runs.iter().skip(1).map(|&(_, start)| start).chain([self.size]);
        let runs = self.runs.iter().zip(ends);
        runs.map(|(&(stream, start), end)| (stream, start.max(range.start)..end.min(range.end)))
            .filter(|(_, run)| !run.is_empty())
            .collect()
    }
}

/// A progress bar ends its lines with a carriage return alone.
#[expect(clippy::trivially_copy_pass_by_ref, reason = "iterators over bytes give references")]
fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(kept: usize) -> OutputBuffer {
        let mut buffer = OutputBuffer::new(kept);
        buffer.push(Stream::Stdout, b"one\n");
        buffer.push(Stream::Stdout, b"two\n");
        buffer.push(Stream::Stderr, b"three\n");
        buffer.push(Stream::Stdout, b"four");
        buffer
    }

    #[test]
    fn the_ends_are_whole_lines_within_their_limit() {
        assert_eq!(buffer(12).first_lines(11), b"one\ntwo\n");
        assert_eq!(buffer(12).first_lines(3), b"");
        assert_eq!(buffer(12).last_lines(10), b"three\nfour");
        assert_eq!(buffer(12).last_lines(9), b"four");
        assert_eq!(buffer(18).first_lines(18), b"one\ntwo\nthree\nfour");
    }

    #[test]
    fn a_range_is_split_by_stream() {
        let runs = [(Stream::Stdout, 4..8), (Stream::Stderr, 8..14), (Stream::Stdout, 14..16)];
        assert_eq!(buffer(4).runs(4..16), runs);
    }
}
