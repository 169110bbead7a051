//! Decides from its bytes whether a result is text, and in which encoding.

use std::io::{self, Write};

use encoding_rs::{CoderResult, Encoding, ISO_2022_JP, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a result the cheap checks look at.
const SAMPLE: usize = 8 * 1024;

/// What a result is, whatever its declared type says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Valid UTF-8, which can be surveyed and cut as it is.
    Utf8,
    /// Text that must be converted first.
    Encoded(Charset),
    /// An image, an archive or any other binary, with its media type. It is never cut.
    Media(&'static str),
}

/// The encoding of a text that is not plain UTF-8.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Charset {
    encoding: &'static Encoding,
    /// Neither a byte order mark nor a declaration names the encoding.
    is_assumed: bool,
}

impl Content {
    /// Classifies `bytes`. The declared `charset` only settles what the bytes leave open.
    pub fn sniff(bytes: &[u8], charset: Option<&str>) -> Self {
        const UNKNOWN: Content = Content::Media("application/octet-stream");
        let sample = &bytes[..bytes.len().min(SAMPLE)];
        let declared = charset.and_then(Charset::for_label).map(|charset| charset.encoding);
        let encoded =
            |encoding| Self::Encoded(Charset { encoding, is_assumed: declared != Some(encoding) });

        if let Some(encoding) = utf16_by_bom(sample) {
            return Self::Encoded(Charset { encoding, is_assumed: false });
        }
        if let Some(media_type) = signature(sample) {
            return Self::Media(media_type);
        }
        if let Some(encoding) = utf16_by_zeros(sample) {
            return encoded(encoding);
        }
        // This encoding has only seven bits, so it is valid UTF-8 as well.
        if declared == Some(ISO_2022_JP) && bytes.is_ascii() {
            return encoded(ISO_2022_JP);
        }
        if simdutf8::basic::from_utf8(bytes).is_ok() {
            // A run of zeros is valid UTF-8 and no text; `find -print0` is both.
            let binary = controls(sample) * 2 > sample.len() && controls(bytes) * 2 > bytes.len();
            return if binary { UNKNOWN } else { Self::Utf8 };
        }
        match declared {
            Some(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => encoded(encoding),
            _ if is_noise(bytes) => UNKNOWN,
            // Servers declare Latin-1 by default, and any other encoding only on purpose.
            Some(encoding) if encoding != WINDOWS_1252 => encoded(encoding),
            _ if mostly_utf8(bytes) => encoded(UTF_8),
            _ => encoded(WINDOWS_1252),
        }
    }
}

impl Charset {
    /// The encoding that has this label in the WHATWG Encoding Standard, such as `gbk` or `cp866`.
    pub fn for_label(label: &str) -> Option<Self> {
        let encoding = Encoding::for_label_no_replacement(label.as_bytes())?;
        Some(Self { encoding, is_assumed: false })
    }

    pub fn name(self) -> &'static str {
        self.encoding.name()
    }

    /// Whether the encoding is a guess, so that the converted text may be garbled.
    pub fn is_assumed(self) -> bool {
        self.is_assumed
    }

    /// Writes `bytes` to `out` as UTF-8, and says whether that lost nothing. A sequence that means
    /// nothing becomes U+FFFD.
    pub fn convert(self, mut bytes: &[u8], out: &mut impl Write) -> io::Result<bool> {
        let mut decoder = self.encoding.new_decoder_with_bom_removal();
        let mut buffer = vec![0; 64 * 1024];
        let mut lossless = true;
        loop {
            let (result, read, written, replaced) =
                decoder.decode_to_utf8(bytes, &mut buffer, true);
            lossless &= !replaced;
            out.write_all(&buffer[..written])?;
            bytes = &bytes[read..];
            if result == CoderResult::InputEmpty {
                return Ok(lossless);
            }
        }
    }
}

/// Below the space, but for escape and the codes from bell to shift-in, which terminals use.
#[expect(clippy::needless_bitwise_bool, reason = "a branch would keep it from being vectorised")]
fn is_control(byte: u8) -> bool {
    (byte < 0x20) & (byte.wrapping_sub(0x07) > 0x08) & (byte != 0x1b)
}

fn controls(bytes: &[u8]) -> usize {
    // A count that fits in a byte lets the compiler take a vector of them at a time.
    let count = |run: &[u8]| run.iter().map(|&byte| u8::from(is_control(byte))).sum::<u8>();
    bytes.chunks(128).map(|run| usize::from(count(run))).sum()
}

/// Of random bytes, one in twelve is a control code and half are not ASCII. Text may have either in
/// such numbers, but not both.
fn is_noise(bytes: &[u8]) -> bool {
    let controls = controls(bytes);
    let invalid = || bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    controls * 2 > bytes.len() || (controls * 25 > bytes.len() && invalid() * 25 > bytes.len())
}

/// Many signatures are two or three letters, and a log may well start with `BM` or `MZ`. So a
/// signature counts only beside a byte that text would not have there.
fn signature(sample: &[u8]) -> Option<&'static str> {
    if let [b'%', b'P', b'D', b'F', b'-', b'1' | b'2', b'.', b'0'..=b'9', b'\r' | b'\n', ..] =
        sample
    {
        return Some("application/pdf");
    }
    let start = &sample[..sample.len().min(16)];
    let lead = &sample[..sample.len().min(4)];
    let binary =
        controls(start) > 0 || str::from_utf8(lead).is_err_and(|e| e.error_len().is_some());
    let kind = binary.then(|| infer::get(sample)).flatten()?;
    (kind.matcher_type() != infer::MatcherType::Text).then(|| kind.mime_type())
}

fn utf16_by_bom(sample: &[u8]) -> Option<&'static Encoding> {
    match sample {
        [0xff, 0xfe, 0, 0, ..] => None,
        [0xff, 0xfe, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// Without a BOM, UTF-16 shows as printable ASCII with a zero on one side of each character.
fn utf16_by_zeros(sample: &[u8]) -> Option<&'static Encoding> {
    memchr::memchr(0, sample)?;
    let (units, _) = sample.as_chunks::<2>();
    let mostly_ascii = |low: usize| {
        let ascii =
            |unit: &&[u8; 2]| unit[1 - low] == 0 && unit[low] < 0x7f && !is_control(unit[low]);
        units.iter().filter(ascii).count() * 3 > units.len() * 2
    };
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find(|&(low, _)| mostly_ascii(low)).map(|(_, e)| e)
}

/// Text in a legacy encoding seldom forms valid sequences by chance, so where those are common the
/// invalid bytes are strays in UTF-8.
fn mostly_utf8(bytes: &[u8]) -> bool {
    let (mut valid, mut invalid) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        valid += chunk.valid().bytes().filter(|&byte| byte >= 0xc0).count();
        invalid += usize::from(!chunk.invalid().is_empty());
    }
    valid * 2 >= invalid
}
