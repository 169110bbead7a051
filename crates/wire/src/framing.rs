//! The ways in which a provider's stream marks where each of its events ends.

use std::borrow::Cow;

use bytes::{Bytes, BytesMut};
use memchr::memchr;

use crate::sse::{self, Piece};

/// An AWS message starts with its own length, the length of its headers, and a checksum of the two.
const PRELUDE_BYTES: usize = 12;

/// An AWS message ends with a checksum. Checking it is left to the client, which gets every byte.
const CHECKSUM_BYTES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Server-sent events.
    Sse,
    /// One JSON value, which is whole only when the stream ends.
    Json,
    /// A JSON value on each line.
    Ndjson,
    /// AWS's binary messages, each of which starts with its length.
    AwsEventStream,
}

impl Framing {
    /// The framing that `media_type` names, if only a stream has that type.
    pub fn of_stream(media_type: &str) -> Option<Self> {
        match media_type {
            "text/event-stream" => Some(Self::Sse),
            "application/x-ndjson" | "application/ndjson" => Some(Self::Ndjson),
            "application/vnd.amazon.eventstream" => Some(Self::AwsEventStream),
            _ => None,
        }
    }

    /// The framing of a stream with this `media_type`, from an API that usually streams in `self`.
    #[must_use]
    pub fn labelled(self, media_type: &str) -> Self {
        // Lines of JSON are often labelled as JSON.
        let is_one_value = media_type.ends_with("json") && self != Self::Ndjson;
        Self::of_stream(media_type).unwrap_or(if is_one_value { Self::Json } else { self })
    }

    /// What a whole `event` carries, without its framing.
    pub fn data(self, event: &[u8]) -> Option<Cow<'_, [u8]>> {
        match self {
            Self::Sse => sse::field(event, "data"),
            Self::Json | Self::Ndjson => Some(event.into()),
            Self::AwsEventStream => {
                let message = event.get(..length_at(event, 0)?.checked_sub(CHECKSUM_BYTES)?)?;
                let after_prelude = message.get(PRELUDE_BYTES..)?;
                after_prelude.get(length_at(message, 4)?..).map(Cow::Borrowed)
            }
        }
    }
}

fn length_at(message: &[u8], offset: usize) -> Option<usize> {
    u32::from_be_bytes(*message.get(offset..)?.first_chunk()?).try_into().ok()
}

/// Splits a stream in any framing into pieces, which are the same wherever its chunks happen to end.
/// No byte is dropped or changed, however malformed the stream.
#[derive(Debug)]
pub struct Deframer(State);

#[derive(Debug)]
enum State {
    Sse(sse::Splitter),
    Json(BytesMut),
    /// The first `scanned` bytes of `buffer` hold no line feed.
    Ndjson {
        buffer: BytesMut,
        scanned: usize,
    },
    /// The current message ends at `end` in `buffer`, once its length has come.
    AwsEventStream {
        buffer: BytesMut,
        end: Option<usize>,
    },
}

impl Deframer {
    pub fn new(framing: Framing) -> Self {
        let buffer = BytesMut::new();
        Self(match framing {
            Framing::Sse => State::Sse(sse::Splitter::default()),
            Framing::Json => State::Json(buffer),
            Framing::Ndjson => State::Ndjson { buffer, scanned: 0 },
            Framing::AwsEventStream => State::AwsEventStream { buffer, end: None },
        })
    }

    pub fn push(&mut self, bytes: &[u8]) {
        match &mut self.0 {
            State::Sse(splitter) => splitter.push(bytes),
            State::Json(buffer)
            | State::Ndjson { buffer, .. }
            | State::AwsEventStream { buffer, .. } => buffer.extend_from_slice(bytes),
        }
    }

    pub fn next_piece(&mut self) -> Option<Piece> {
        let event = match &mut self.0 {
            State::Sse(splitter) => return splitter.next_piece(),
            State::Json(_) => return None,
            State::Ndjson { buffer, scanned } => {
                let start = std::mem::replace(scanned, buffer.len());
                let line_feed = start + memchr(b'\n', &buffer[start..])?;
                *scanned = 0;
                buffer.split_to(line_feed + 1)
            }
            State::AwsEventStream { buffer, end } => {
                // A length that is too small to be true must still move the stream on.
                *end = end.or_else(|| Some(length_at(buffer, 0)?.max(PRELUDE_BYTES)));
                let end = end.take_if(|end| *end <= buffer.len())?;
                buffer.split_to(end)
            }
        };
        Some(Piece::Event(event.freeze()))
    }

    /// The bytes of the piece that is not complete yet.
    pub fn pending(&self) -> &[u8] {
        match &self.0 {
            State::Sse(splitter) => splitter.pending(),
            State::Json(buffer)
            | State::Ndjson { buffer, .. }
            | State::AwsEventStream { buffer, .. } => buffer,
        }
    }

    /// Takes the start of a piece that is too large to hold. The next piece is then the rest of it.
    pub fn take_pending(&mut self) -> Bytes {
        match &mut self.0 {
            State::Sse(splitter) => splitter.take_pending(),
            State::Json(buffer) => buffer.split().freeze(),
            State::Ndjson { buffer, scanned } => buffer.split_to(std::mem::take(scanned)).freeze(),
            State::AwsEventStream { buffer, end: Some(end) } => {
                let taken = buffer.len().min(*end);
                *end -= taken;
                buffer.split_to(taken).freeze()
            }
            State::AwsEventStream { end: None, .. } => Bytes::new(),
        }
    }
}
