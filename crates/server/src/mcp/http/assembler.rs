//! Puts a stream's events together, without letting a long one take memory that is not counted.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;
use weir_gate::{Gate, Reason};
use weir_wire::sse::{Piece, Splitter};

use crate::app::App;
use crate::pile::{BodyBuffer, Pieces};

const LONG_EVENT: u64 = 64 * 1024;

pub(super) enum Part {
    Whole(Piece),
    /// Some of an event that cannot be held, for this reason.
    Fragment {
        bytes: Bytes,
        is_last: bool,
        reason: Reason,
    },
}

pub(super) struct Assembler {
    gate: Arc<Gate>,
    limit: u64,
    body_timeout: Duration,
    splitter: Splitter,
    current: Current,
}

enum Current {
    Short,
    /// Its start, and when the rest is due.
    Long(BodyBuffer, Instant),
    Loose(Reason),
}

impl Assembler {
    pub(super) fn new(app: &App) -> Self {
        Self {
            gate: Arc::clone(&app.gate),
            limit: app.limits.message_bytes,
            body_timeout: app.limits.body_timeout,
            splitter: Splitter::default(),
            current: Current::Short,
        }
    }

    /// What `chunk` completes or, at the end of the stream, what is left. Some clients act on a last
    /// event that lacks its blank line, so that counts like any other.
    pub(super) async fn take(&mut self, chunk: Option<&[u8]>) -> Result<Vec<Part>, Reason> {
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
        if matches!(self.current, Current::Loose(_))
            || self.splitter.pending().len() as u64 > LONG_EVENT.min(self.limit)
        {
            let start = self.splitter.take_pending();
            self.add(start, false, &mut parts).await?;
        }
        Ok(parts)
    }

    /// Ends when a long event has been unfinished for too long.
    pub(super) async fn overdue(&self) {
        match self.current {
            Current::Long(_, due) => tokio::time::sleep_until(due).await,
            _ => std::future::pending().await,
        }
    }

    fn is_within_event(&self) -> bool {
        !matches!(self.current, Current::Short)
    }

    async fn add(
        &mut self,
        bytes: Bytes,
        is_last: bool,
        parts: &mut Vec<Part>,
    ) -> Result<(), Reason> {
        let (pile, due) = match std::mem::replace(&mut self.current, Current::Short) {
            Current::Loose(reason) => {
                self.let_go(vec![bytes], is_last, reason, parts);
                return Ok(());
            }
            Current::Short if is_last && bytes.len() as u64 <= self.limit => {
                parts.push(Part::Whole(Piece::Event(bytes)));
                return Ok(());
            }
            Current::Short => {
                (BodyBuffer::new(&self.gate, None), Instant::now() + self.body_timeout)
            }
            Current::Long(pile, due) => (pile, due),
        };
        let pile = pile.add(&bytes).await;
        let overflow = pile.overflow(self.limit);
        if overflow.is_none() && !is_last {
            self.current = Current::Long(pile, due);
            return Ok(());
        }
        match (overflow, pile.finish().await?) {
            (None, Pieces::Whole(event)) => parts.push(Part::Whole(Piece::Event(event))),
            (reason, pieces) => {
                let reason = reason.unwrap_or(Reason::StoreUnavailable);
                self.let_go(pieces.into_vec(), is_last, reason, parts);
            }
        }
        Ok(())
    }

    fn let_go(&mut self, pieces: Vec<Bytes>, ends: bool, reason: Reason, parts: &mut Vec<Part>) {
        let count = pieces.len();
        let fragment =
            |(bytes, number)| Part::Fragment { bytes, is_last: ends && number == count, reason };
        parts.extend(pieces.into_iter().zip(1..).map(fragment));
        if !ends {
            self.current = Current::Loose(reason);
        }
    }
}
