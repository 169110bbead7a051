//! Server-sent events.

use bytes::{Bytes, BytesMut};
use memchr::memchr2;

/// A stretch of a stream that can be passed on as soon as it is complete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// An event with the blank line that ends it, or a comment line between events.
    Event(Bytes),
    /// The LF of a CRLF whose CR ended the piece before. Waiting to see whether one follows would
    /// stall a stream whose lines end in CR alone.
    LineFeed,
}

impl Piece {
    /// Its bytes as they came.
    pub fn into_bytes(self) -> Bytes {
        match self {
            Self::Event(bytes) => bytes,
            Self::LineFeed => Bytes::from_static(b"\n"),
        }
    }
}

/// Splits a stream into pieces, which are the same wherever its chunks happen to end.
#[derive(Debug, Default)]
pub struct Splitter {
    buffer: BytesMut,
    /// Where the current line starts, and how far it has been scanned.
    line: usize,
    scanned: usize,
    after_cr: bool,
}

impl Splitter {
    /// Adds the next chunk.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The bytes of the piece that is not complete yet.
    pub fn pending(&self) -> &[u8] {
        &self.buffer
    }

    /// The next complete piece.
    pub fn next_piece(&mut self) -> Option<Piece> {
        loop {
            if self.after_cr {
                let is_lf = *self.buffer.get(self.scanned)? == b'\n';
                self.after_cr = false;
                if is_lf && self.scanned == 0 {
                    let _ = self.buffer.split_to(1);
                    return Some(Piece::LineFeed);
                }
                self.scanned += usize::from(is_lf);
                self.line = self.scanned;
            }
            let Some(found) = memchr2(b'\r', b'\n', &self.buffer[self.scanned..]) else {
                self.scanned = self.buffer.len();
                return None;
            };
            let end = self.scanned + found;
            self.after_cr = self.buffer[end] == b'\r';
            if end == self.line || (self.line == 0 && self.buffer[0] == b':') {
                (self.line, self.scanned) = (0, 0);
                return Some(Piece::Event(self.buffer.split_to(end + 1).freeze()));
            }
            (self.line, self.scanned) = (end + 1, end + 1);
        }
    }
}

/// An event of one line of `data`.
pub fn event(name: &str, data: &str) -> String {
    format!("event: {name}\ndata: {data}\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(chunks: &[&[u8]]) -> Vec<Piece> {
        let (mut splitter, mut pieces) = (Splitter::default(), Vec::new());
        for chunk in chunks {
            splitter.push(chunk);
            pieces.extend(std::iter::from_fn(|| splitter.next_piece()));
        }
        assert_eq!(splitter.pending(), b"data: unfinished");
        pieces
    }

    #[test]
    fn pieces_are_the_same_for_every_line_end_and_every_split() {
        for end in ["\n", "\r\n", "\r"] {
            let events = [": ping\n", "id: 1\n: inside\ndata: a\ndata: b\n\n", "data: c\n\n"];
            let stream = (events.concat() + "data: unfinished").replace('\n', end);
            let expected: Vec<_> = events
                .iter()
                .flat_map(|event| match event.replace('\n', end) {
                    event if end == "\r\n" => vec![
                        Piece::Event(event[..event.len() - 1].to_owned().into()),
                        Piece::LineFeed,
                    ],
                    event => vec![Piece::Event(event.into())],
                })
                .collect();
            for at in 0..stream.len() {
                let (head, tail) = stream.as_bytes().split_at(at);
                assert_eq!(pieces(&[head, tail]), expected, "{end:?} at {at}");
            }
        }
    }
}
