//! Server-sent events.

use std::borrow::Cow;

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
    line_start: usize,
    scanned: usize,
    after_cr: bool,
    /// The first byte of the current piece, once its start has been taken away.
    first_byte: Option<u8>,
}

impl Splitter {
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The bytes of the piece that is not complete yet.
    pub fn pending(&self) -> &[u8] {
        &self.buffer
    }

    /// Takes the start of a piece that is too large to hold. The next piece is then the rest of it.
    pub fn take_pending(&mut self) -> Bytes {
        // What stays is enough to tell an empty line from the end of a long one.
        let taken = self.scanned.saturating_sub(2);
        (self.line_start, self.scanned) =
            (self.line_start.saturating_sub(taken), self.scanned - taken);
        self.first_byte = self.first_byte.or(self.buffer.first().copied());
        self.buffer.split_to(taken).freeze()
    }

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
                self.line_start = self.scanned;
            }
            let Some(found) = memchr2(b'\r', b'\n', &self.buffer[self.scanned..]) else {
                self.scanned = self.buffer.len();
                return None;
            };
            let end = self.scanned + found;
            self.after_cr = self.buffer[end] == b'\r';
            if end == self.line_start || self.first_byte.unwrap_or(self.buffer[0]) == b':' {
                (self.line_start, self.scanned, self.first_byte) = (0, 0, None);
                return Some(Piece::Event(self.buffer.split_to(end + 1).freeze()));
            }
            (self.line_start, self.scanned) = (end + 1, end + 1);
        }
    }
}

/// The value of the field `name` in a whole `event`. Several `data` lines are joined.
pub fn field<'a>(event: &'a [u8], name: &str) -> Option<Cow<'a, [u8]>> {
    let values = lines(event).filter_map(|line| value(line, name)).map(Cow::Borrowed);
    values.reduce(|mut earlier, later| {
        if name != "data" {
            return later;
        }
        earlier.to_mut().extend(b"\n".iter().chain(&*later));
        earlier
    })
}

/// `event` with new data. The other lines, and the way that each line ends, stay.
pub fn with_data(event: &[u8], data: &str) -> Vec<u8> {
    let mut rewritten = Vec::with_capacity(data.len() + 64);
    let mut data = Some(data);
    for line in lines(event) {
        if value(line, "data").is_none() {
            // A dropped line may have stood between a CR and this LF, which must not become one ending.
            if line == b"\n" && rewritten.ends_with(b"\r") {
                rewritten.push(b'\n');
            }
            rewritten.extend_from_slice(line);
        } else if let Some(data) = data.take() {
            let ending = &line[memchr2(b'\r', b'\n', line).unwrap_or(line.len())..];
            for part in data.split(['\r', '\n']) {
                rewritten.extend([b"data: ", part.as_bytes(), ending].concat());
            }
        }
    }
    rewritten
}

/// Each line with its ending.
fn lines(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr2(b'\r', b'\n', rest)
            .map_or(rest.len(), |at| at + 1 + usize::from(rest[at..].starts_with(b"\r\n")));
        rest.split_off(..end).filter(|line| !line.is_empty())
    })
}

fn value<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    match line.strip_suffix(b"\r").unwrap_or(line).strip_prefix(name.as_bytes())? {
        [b':', b' ', value @ ..] | [b':', value @ ..] | value @ [] => Some(value),
        _ => None,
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

    #[test]
    fn a_comment_too_large_to_hold_does_not_swallow_the_next_event() {
        let mut splitter = Splitter::default();
        splitter.push(b": a long comment");
        assert_eq!(splitter.next_piece(), None);
        assert_eq!(splitter.take_pending(), ": a long comme");
        splitter.push(b"\ndata: a\n\n");
        let rest: Vec<_> =
            std::iter::from_fn(|| splitter.next_piece()).map(Piece::into_bytes).collect();
        assert_eq!(rest, ["nt\n", "data: a\n\n"]);
    }

    #[test]
    fn an_event_with_mixed_line_ends_keeps_its_blank_line() {
        assert_eq!(with_data(b"data: a\rdata: b\n\n", "c"), b"data: c\r\n\n");
    }
}
