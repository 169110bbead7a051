//! The decode phase: tells media from text, converts text to UTF-8, and recognises what has been
//! cut already, by Weir or by a runtime.

use std::time::Instant;

use weir_cut::{Charset, Content};
use weir_events::Seam;
use weir_gate::decision::{Body, DecodedResult, Truncation};
use weir_gate::{Blocking, Packaging, ResultMeta};
use weir_store::{Payload, Spool};
use weir_wire::RuntimeCut;

use super::CallGuard;
use super::receive::ResultBuffer;

pub(super) struct Received {
    pub(super) meta: ResultMeta,
    pub(super) size: u64,
    /// The bytes as they came, unless they were only counted.
    pub(super) original: Option<Payload>,
    pub(super) truncation: Option<Truncation>,
    /// The bytes that a stream has delivered besides its notice.
    pub(super) streamed: u64,
    pub(super) at: Instant,
    content: Content,
    converted: Option<Payload>,
    losses: Vec<String>,
    saved_in: Option<String>,
    issued_page_limit: Option<u64>,
}

impl Received {
    pub(super) fn new(buffer: ResultBuffer, meta: ResultMeta) -> Self {
        let (at, size) = (Instant::now(), buffer.size());
        let (original, truncation) = buffer.finish();
        let bytes = original.as_deref().unwrap_or_default();
        let (content, streamed) = match meta.packaging {
            Packaging::Body => {
                let charset = meta.media_type.as_deref().and_then(weir_wire::charset);
                (Content::sniff(bytes, charset), meta.shown)
            }
            Packaging::Stream { sent, framing } => {
                (Content::sniff(bytes, Some("utf-8")), (sent + framing) as u64)
            }
            Packaging::Parts { .. } => (Content::Utf8, 0),
        };
        let losses = truncation.map(|why| incomplete(why, bytes.len())).into_iter().collect();
        Self {
            meta,
            size,
            original,
            truncation,
            streamed,
            at,
            content,
            converted: None,
            losses,
            saved_in: None,
            issued_page_limit: None,
        }
    }

    /// The text to cut and to store.
    pub(super) fn text(&self) -> Option<&Payload> {
        self.converted.as_ref().or(self.original.as_ref())
    }

    pub(super) fn decoded(&self) -> Option<DecodedResult<'_>> {
        let &Self { size, truncation, issued_page_limit, ref meta, ref losses, .. } = self;
        let body = match self.content {
            Content::Media(kind) => Body::Media(kind),
            Content::Utf8 | Content::Encoded(_) => Body::Text(self.text()?),
        };
        let saved_in = self.saved_in.as_deref();
        Some(DecodedResult { body, size, truncation, losses, saved_in, issued_page_limit, meta })
    }

    /// Whether a spool's file has been truncated, so that nothing read from it can be trusted.
    pub(super) fn is_damaged(&self) -> bool {
        self.original.iter().chain(&self.converted).any(Payload::is_damaged)
    }

    /// The result as it would be had the disk failed at its first byte.
    pub(super) fn without_bytes(self) -> Self {
        Self {
            original: Some(Payload::default()),
            converted: None,
            truncation: Some(Truncation::Disk),
            losses: vec![incomplete(Truncation::Disk, 0)],
            ..self
        }
    }

    fn note_runtime_cut(&mut self) {
        let Some(RuntimeCut { runtime, file }) = self.text().and_then(|it| RuntimeCut::find(it))
        else {
            return;
        };
        self.saved_in = file.map(str::to_owned);
        self.losses.push(format!("{runtime} had already cut this output."));
    }

    fn convert(&mut self, charset: Charset, mut spool: Spool) {
        let original = self.original.as_deref().unwrap_or_default();
        let is_lossless = charset.convert(original, &mut spool);
        let (text, complete) = spool.finish();
        if !complete {
            self.losses = vec![incomplete(Truncation::Disk, text.len())];
        }
        if charset.is_assumed() {
            self.losses.push(format!("Weir assumed the encoding {}.", charset.name()));
        }
        if is_lossless.is_ok_and(|is_lossless| !is_lossless) {
            self.losses.push("Invalid bytes were replaced.".to_owned());
        }
        if let Packaging::Stream { sent, .. } = &mut self.meta.packaging {
            let mut start = Vec::new();
            let _ = charset.convert(original.get(..*sent).unwrap_or(original), &mut start);
            *sent = start.len();
        }
        self.converted = Some(text);
    }
}

impl CallGuard {
    /// Whether [`Self::decode`] has work to do, which may reach the disk or the store.
    pub(super) fn needs_decoding(&self, result: &Received) -> bool {
        self.behavior().applies_policy
            && !self.admission.exempt
            && (matches!(result.content, Content::Encoded(_)) || self.comes_from_runtime())
    }

    pub(super) fn decode(&self, io: Blocking, result: &mut Received) {
        if !self.needs_decoding(result) {
            return;
        }
        let gate = self.pipeline.gate();
        // A runtime gives the model whatever a command prints as text, so the cap holds for all of it.
        if self.call().seam == Seam::Hook
            && let (Content::Media(_), Some(utf8)) = (result.content, Charset::for_label("utf-8"))
        {
            result.content = Content::Encoded(utf8);
        }
        if let Content::Encoded(charset) = result.content {
            result.convert(charset, gate.spool());
        }
        if !self.comes_from_runtime() {
            return;
        }
        result.issued_page_limit = result
            .text()
            .and_then(|text| gate.results(io).issued_page_limit(text, self.cap_bytes()));
        // A result that fits keeps the runtime's own marks, and gets no notice.
        if self.is_over_cap(result.size) {
            result.note_runtime_cut();
        }
    }

    /// A runtime may have cut the result. It also treats a page like any other result, so its hooks
    /// and its provider see the page again.
    fn comes_from_runtime(&self) -> bool {
        matches!(self.call().seam, Seam::Provider | Seam::Hook)
    }
}

fn incomplete(why: Truncation, kept: usize) -> String {
    let cause = match why {
        Truncation::Limit => "its size limit",
        Truncation::Disk => "out of storage",
        Truncation::Time => "the stream had not ended",
    };
    format!("Incomplete: Weir stopped reading at {kept} bytes ({cause}).")
}
