//! Forms are stored as zstd frames, since most of a form is a page of text.

use zstd::bulk::{Compressor, Decompressor};
use zstd::zstd_safe::{self, CParameter};

/// A shorter form would gain less than the frame's header and checksum take.
const MIN_BYTES: usize = 256;

/// A frame that claims more than this is damaged, since no request holds so large a page.
const MAX_BYTES: u64 = 1 << 30;

/// No text starts with these bytes, because they are not UTF-8.
const MAGIC: [u8; 4] = zstd_safe::MAGICNUMBER.to_le_bytes();

/// Keeps zstd's state from one form to the next.
#[derive(Default)]
pub(crate) struct Codec {
    compressor: Option<Compressor<'static>>,
    decompressor: Option<Decompressor<'static>>,
}

impl Codec {
    /// A frame, or `None` if the form is better stored as it is.
    pub(crate) fn compress(&mut self, form: &str) -> Option<Vec<u8>> {
        if form.len() < MIN_BYTES {
            return None;
        }
        let compressor = self.compressor.get_or_insert_default();
        compressor.set_parameter(CParameter::ChecksumFlag(true)).ok()?;
        compressor.compress(form.as_bytes()).ok()
    }

    /// The form in `stored`, which is a frame or the form itself. `None` means that it is damaged.
    pub(crate) fn decompress(&mut self, mut stored: Vec<u8>) -> Option<String> {
        if stored.starts_with(&MAGIC) {
            let size = zstd_safe::get_frame_content_size(&stored).ok()??.min(MAX_BYTES);
            let decompressor = self.decompressor.get_or_insert_default();
            stored = decompressor.decompress(&stored, size.try_into().ok()?).ok()?;
        }
        String::from_utf8(stored).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_gives_its_form_back_or_nothing() {
        let mut codec = Codec::default();
        let form: String = (0..200).flat_map(|n| [n.to_string(), " café\n".to_owned()]).collect();
        let frame = codec.compress(&form).unwrap();
        assert!(frame.len() < form.len() / 3);
        assert_eq!(codec.decompress(frame.clone()).as_ref(), Some(&form));
        for at in 0..frame.len() {
            let mut damaged = frame.clone();
            damaged[at] ^= 1;
            assert!(codec.decompress(damaged).is_none_or(|found| found == form), "{at}");
            assert_eq!(codec.decompress(frame[..at.max(MAGIC.len())].to_vec()), None, "{at}");
        }
    }
}
