//! Turns a file's bytes into text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::diagnostic::Span;
use crate::error::Error;

/// Decodes UTF-8 or UTF-16, drops a byte order mark, and makes every line end in `\n`.
pub(crate) fn decode(source: &[u8]) -> Result<String, Error> {
    let (encoding, bom) = Encoding::for_bom(source).unwrap_or(match source {
        // As in the YAML specification: with no mark, the first character is ASCII.
        [0, _, ..] => (UTF_16BE, 0),
        [_, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let (text, malformed) = encoding.decode_without_bom_handling(&source[bom..]);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");

    let fault = text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER));
    let Some(offset) = fault else { return Ok(text) };
    let lines = text[..offset].split('\n');
    let (line, column) =
        lines.fold((0, 0), |(count, _), line| (count + 1, line.chars().count() + 1));
    let cause = format!("the file is not valid {} text", encoding.name());
    Err(Error::new(cause, "save it as UTF-8").or_at(Span { line, column, width: 1 }))
}
