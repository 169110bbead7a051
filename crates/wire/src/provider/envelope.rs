//! A request that travels in base64 inside another.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use weir_json::Span;
use weir_json::splice::Edit;

/// The place of the inner request in the outer one.
#[derive(Debug)]
pub struct Envelope(Range<usize>);

impl Envelope {
    /// The envelope and the request in it, unless `encoded` is no string of base64.
    pub fn open(encoded: Span<'_>) -> Option<(Self, Vec<u8>)> {
        Some((Self(encoded.range()), decode(encoded)?))
    }

    /// The edit that puts `request` in the envelope.
    pub fn seal(self, request: &[u8]) -> Edit {
        (self.0, format!(r#""{}""#, STANDARD.encode(request)))
    }
}

pub(super) fn decode(encoded: Span<'_>) -> Option<Vec<u8>> {
    STANDARD.decode(&*encoded.as_str()?).ok()
}
