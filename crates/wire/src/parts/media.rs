//! What the data of a media block really is.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use percent_encoding::percent_decode_str;
use weir_cut::Content;
use weir_json::Span;

use crate::charset;

/// Enough for a signed URL.
pub(crate) const MAX_LINK_BYTES: usize = 8 * 1024;

/// The most that may precede the comma in a data URL, and the longest data that may be anything.
const MAX_HEADER_BYTES: usize = 128;

/// The subtypes of `application`, and their suffixes, that are text.
const TEXT_SUBTYPES: [&str; 12] = [
    "csv",
    "javascript",
    "json",
    "jsonl",
    "ndjson",
    "python",
    "sh",
    "sql",
    "toml",
    "typescript",
    "xml",
    "yaml",
];

/// The formats of Bedrock's documents that are text. They stand in for a media type.
const TEXT_FORMATS: [&str; 4] = ["csv", "html", "md", "txt"];

pub(super) enum Data {
    /// Base64 of something other than text.
    Binary,
    /// A URL or an id, by which the media is fetched.
    Link,
    /// Text that was declared as such, decoded.
    Text(String),
    Unknown,
}

impl Data {
    /// Classifies `data`, a string. A data URL's own media type outranks `media_type`.
    pub(super) fn of(data: Span<'_>, media_type: Option<Span<'_>>) -> Self {
        let data = data.as_str().unwrap_or_default();
        let declared = media_type.and_then(Span::as_str).unwrap_or_default();
        let (media_type, body, is_encoded) = match data_url(&data) {
            Some((header, body)) => {
                (header, body, header.to_ascii_lowercase().ends_with(";base64"))
            }
            None if is_link(&data) => return Self::Link,
            None => (&*declared, &*data, true),
        };
        let bytes = match (is_text(media_type), is_encoded) {
            (true, true) => decode(body),
            (true, false) => Some(percent_decode_str(body).collect()),
            (false, true) if is_base64(body) => return Self::Binary,
            (false, _) => None,
        };
        match bytes {
            Some(bytes) => text(bytes, charset(media_type)).map_or(Self::Binary, Self::Text),
            None if data.len() <= MAX_HEADER_BYTES => Self::Link,
            None => Self::Unknown,
        }
    }
}

/// The header and the body of a data URL.
fn data_url(url: &str) -> Option<(&str, &str)> {
    let (_, rest) = url.split_at_checked(5).filter(|(it, _)| it.eq_ignore_ascii_case("data:"))?;
    rest.split_once(',').filter(|(header, _)| header.len() <= MAX_HEADER_BYTES)
}

fn is_link(data: &str) -> bool {
    data.len() <= MAX_LINK_BYTES && data.contains("://") && !data.contains(char::is_whitespace)
}

fn is_text(media_type: &str) -> bool {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    match essence.split_once('/') {
        Some(("text", _)) => true,
        Some(("application", subtype)) => {
            subtype.rsplit(['+', '-']).next().is_some_and(|last| TEXT_SUBTYPES.contains(&last))
        }
        Some(_) => false,
        None => TEXT_FORMATS.contains(&&*essence),
    }
}

/// Whether `text` has only the characters of base64, in either alphabet and perhaps in lines.
fn is_base64(text: &str) -> bool {
    let is_digit = |byte: u8| {
        byte.is_ascii_alphanumeric()
            | matches!(byte, b'+' | b'/' | b'-' | b'_' | b'=' | b'\r' | b'\n')
    };
    // Without an early exit, the compiler may take a vector of bytes at a time.
    text.bytes().fold(true, |all, byte| all & is_digit(byte))
}

fn decode(base64: &str) -> Option<Vec<u8>> {
    let standard = base64.bytes().filter_map(|byte| match byte {
        b'\r' | b'\n' | b'=' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        _ => Some(byte),
    });
    STANDARD_NO_PAD.decode(standard.collect::<Vec<_>>()).ok()
}

/// `bytes` as text, unless they are binary: SDKs declare `text/plain` when they are told no type.
fn text(bytes: Vec<u8>, charset: Option<&str>) -> Option<String> {
    let Content::Encoded(charset) = Content::sniff(&bytes, charset) else {
        return String::from_utf8(bytes).ok();
    };
    let mut converted = Vec::new();
    charset.convert(&bytes, &mut converted).ok()?;
    String::from_utf8(converted).ok()
}
