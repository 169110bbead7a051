//! Assembles a stream's events, and counts the memory of long events against the in-flight limit.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;
use weir_pipeline::Pipeline;
use weir_transport::TransportError;
use weir_wire::sse::{Piece, Splitter};

use crate::app::App;
use crate::body::{BodyBuffer, Buffered};

const LONG_EVENT_BYTES: u64 = 64 * 1024;

pub(super) enum Part {
    Whole(Piece),
    /// A part of an event that cannot be held.
    Fragment {
        bytes: Bytes,
        is_last: bool,
        error: TransportError,
    },
}

pub(super) struct EventAssembler {
    pipeline: Pipeline,
    limit: u64,
    body_timeout: Duration,
    splitter: Splitter,
    current: CurrentEvent,
}

enum CurrentEvent {
    Short,
    /// The event's start, and the deadline for the rest.
    Long(BodyBuffer, Instant),
    Overflowed(TransportError),
}

impl EventAssembler {
    pub(super) fn new(app: &App) -> Self {
        Self {
            pipeline: app.pipeline.clone(),
            limit: app.limits.message_bytes,
            body_timeout: app.limits.body_timeout,
            splitter: Splitter::default(),
            current: CurrentEvent::Short,
        }
    }

    /// The parts that `chunk` completes or, at the end of the stream, what is left. Some clients act on a last
    /// event that lacks its blank line, so such an event counts like any other.
    pub(super) async fn take(&mut self, chunk: Option<&[u8]>) -> Result<Vec<Part>, TransportError> {
        let mut parts = Vec::new();
        let Some(chunk) = chunk else {
            let rest = Bytes::copy_from_slice(self.splitter.pending());
            if !rest.is_empty() || self.is_within_event() {
                self.add(rest, true, &mut parts).await?;
            }
            return Ok(parts);
        };
        self.splitter.push(chunk);
        while let Some(piece) = self.splitter.next_piece() {
            match piece {
                Piece::LineFeed => parts.push(Part::Whole(piece)),
                Piece::Event(end) => self.add(end, true, &mut parts).await?,
            }
        }
        if matches!(self.current, CurrentEvent::Overflowed(_))
            || self.splitter.pending().len() as u64 > LONG_EVENT_BYTES.min(self.limit)
        {
            let start = self.splitter.take_pending();
            self.add(start, false, &mut parts).await?;
        }
        Ok(parts)
    }

    /// Completes when a long event has been unfinished for too long.
    pub(super) async fn timed_out(&self) {
        match self.current {
            CurrentEvent::Long(_, due) => tokio::time::sleep_until(due).await,
            _ => std::future::pending().await,
        }
    }

    fn is_within_event(&self) -> bool {
        !matches!(self.current, CurrentEvent::Short)
    }

    async fn add(
        &mut self,
        bytes: Bytes,
        is_last: bool,
        parts: &mut Vec<Part>,
    ) -> Result<(), TransportError> {
        let (buffer, due) = match std::mem::replace(&mut self.current, CurrentEvent::Short) {
            CurrentEvent::Overflowed(error) => {
                self.emit_fragments(vec![bytes], is_last, error, parts);
                return Ok(());
            }
            CurrentEvent::Short if is_last && bytes.len() as u64 <= self.limit => {
                parts.push(Part::Whole(Piece::Event(bytes)));
                return Ok(());
            }
            CurrentEvent::Short => {
                (BodyBuffer::new(&self.pipeline, None), Instant::now() + self.body_timeout)
            }
            CurrentEvent::Long(buffer, due) => (buffer, due),
        };
        let buffer = buffer.write(&bytes).await;
        let overflow = buffer.overflow(self.limit);
        if overflow.is_none() && !is_last {
            self.current = CurrentEvent::Long(buffer, due);
            return Ok(());
        }
        match (overflow, buffer.finish().await?) {
            (None, Buffered::Whole(event)) => parts.push(Part::Whole(Piece::Event(event))),
            (error, pieces) => {
                let error = error.unwrap_or(TransportError::NoRoom);
                self.emit_fragments(pieces.into_chunks(), is_last, error, parts);
            }
        }
        Ok(())
    }

    fn emit_fragments(
        &mut self,
        pieces: Vec<Bytes>,
        ends: bool,
        error: TransportError,
        parts: &mut Vec<Part>,
    ) {
        let count = pieces.len();
        let fragment =
            |(bytes, number)| Part::Fragment { bytes, is_last: ends && number == count, error };
        parts.extend(pieces.into_iter().zip(1..).map(fragment));
        if !ends {
            self.current = CurrentEvent::Overflowed(error);
        }
    }
}
