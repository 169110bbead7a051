//! What the targets share.

use serde_json::value::RawValue;

/// Splits an input into its first line, which holds a target's settings, and the rest.
pub fn settings(input: &[u8]) -> (&[u8], &[u8]) {
    memchr::memchr(b'\n', input).map_or((&[], input), |at| (&input[..at], &input[at + 1..]))
}

/// The setting at `index`, or zero.
pub fn knob(settings: &[u8], index: usize) -> usize {
    settings.get(index).copied().unwrap_or(0).into()
}

/// Lets a short input stand for a long one: 0xFF, which UTF-8 never uses, repeats the byte before it.
pub fn stretched(input: &[u8]) -> Vec<u8> {
    const RUN: usize = 257;
    const LONGEST: usize = 8 * 1024;
    let mut bytes = Vec::with_capacity(input.len());
    for &byte in input {
        match bytes.last() {
            Some(&last) if byte == 0xff && bytes.len() < LONGEST => {
                bytes.resize(bytes.len() + RUN, last);
            }
            _ => bytes.push(byte),
        }
    }
    bytes
}

/// `bytes` as text, if `serde_json` takes them for one value. A byte order mark may come first.
pub fn json(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok()?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_json::from_str::<&RawValue>(text).ok().map(RawValue::get)
}
