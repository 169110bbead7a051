//! Splits a pipe into lines of a bounded length, without a second buffer.

use std::io::{self, ErrorKind, Read};

/// The size of an idle conversation's buffer, and the least free space for each read.
const READ_BYTES: usize = 64 * 1024;

#[derive(Debug)]
pub(super) struct Lines<R> {
    reader: R,
    /// The whole buffer is initialised, so that a read costs no zeroing.
    buffer: Vec<u8>,
    /// The bytes that have been read and not yet given out.
    start: usize,
    end: usize,
    was_large: bool,
}

/// A line with its newline, or a part of one that is over the limit.
pub(super) struct Line<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) is_complete: bool,
}

impl<R: Read> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, buffer: vec![0; READ_BYTES], start: 0, end: 0, was_large: false }
    }

    /// The next line, or its next `limit` bytes and one more. `None` at the end.
    pub(super) fn next(&mut self, limit: usize) -> io::Result<Option<Line<'_>>> {
        let mut searched = 0;
        let (len, is_complete) = loop {
            let within = &self.buffer
                [self.start..self.end.min(self.start.saturating_add(limit).saturating_add(1))];
            if let Some(at) = memchr::memchr(b'\n', &within[searched..]) {
                break (searched + at + 1, true);
            }
            searched = within.len();
            if searched > limit {
                break (searched, false);
            }
            if self.fill()? == 0 {
                break (searched, true);
            }
        };
        (self.start, self.was_large) = (self.start + len, len > READ_BYTES);
        Ok((len > 0)
            .then(|| Line { bytes: &self.buffer[self.start - len..self.start], is_complete }))
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
            // Large messages tend to follow each other, so the buffer shrinks only after a small one.
            if !self.was_large {
                self.buffer.truncate(self.end + READ_BYTES);
                self.buffer.shrink_to(2 * READ_BYTES);
            }
        }
        if self.buffer.len() < self.end + READ_BYTES {
            self.buffer.resize(self.end + READ_BYTES, 0);
        }
        loop {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => return read.inspect(|read| self.end += read),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_reads_end() {
        let long = "x".repeat(3 * READ_BYTES);
        let input = format!("a\n\n{long}\nabcd\nabcdefg\nend");
        for at in [0, 1, 2, 5, READ_BYTES, 3 * READ_BYTES + 4, input.len() - 1] {
            let (head, tail) = input.as_bytes().split_at(at);
            let mut lines = Lines::new(head.chain(tail));
            let mut next =
                |limit| lines.next(limit).unwrap().map(|line| (line.bytes.len(), line.is_complete));
            assert_eq!(
                [next(4), next(4), next(usize::MAX)],
                [(2, true), (1, true), (3 * READ_BYTES + 1, true)].map(Some)
            );
            assert_eq!(
                [next(4), next(4), next(4), next(4)],
                [(5, true), (5, false), (3, true), (3, true)].map(Some)
            );
            assert_eq!(next(4), None);
        }
    }
}
