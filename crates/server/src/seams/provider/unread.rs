//! Collects the part of a stream that the meter cannot read yet.

use bytes::Bytes;
use weir_pipeline::Pipeline;

use crate::app::App;
use crate::body::{BodyBuffer, Buffered};

/// Bytes that have to be whole before the meter can read them, kept within the memory and the disk
/// that all bodies share.
pub(super) struct Unread {
    pipeline: Pipeline,
    limit: u64,
    /// `None` while there are no bytes, and once they have overflowed.
    buffer: Option<BodyBuffer>,
    has_begun: bool,
}

impl Unread {
    pub(super) fn new(app: &App) -> Self {
        let (pipeline, limit) = (app.pipeline.clone(), app.limits.message_bytes);
        Self { pipeline, limit, buffer: None, has_begun: false }
    }

    pub(super) fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub(super) async fn push(&mut self, bytes: &[u8]) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.buffer = Some(BodyBuffer::new(&self.pipeline, None));
        }
        if let Some(buffer) = self.buffer.take() {
            let buffer = buffer.write(bytes).await;
            self.buffer = buffer.overflow(self.limit).is_none().then_some(buffer);
        }
    }

    /// All the bytes, which end with `last`. Bytes that overflowed are lost to the meter.
    pub(super) async fn finish(&mut self, last: Bytes) -> Bytes {
        if !self.has_begun {
            return last;
        }
        self.push(&last).await;
        self.has_begun = false;
        let Some(buffer) = self.buffer.take() else { return Bytes::new() };
        buffer.finish().await.and_then(Buffered::whole).unwrap_or_default()
    }
}
