//! What is left of a text without the things that runtimes change: whitespace, colours and JSON's
//! escapes. A text has the same skeleton inside a JSON string as outside it.

use std::ops::Range;

/// The skeleton of `text`. ASCII stands for itself, so a token can be found in it.
pub(super) fn of(text: &str) -> Vec<u8> {
    let mut skeleton = Vec::with_capacity(text.len());
    visit(text, |_, bytes| match *bytes {
        [ascii] => skeleton.push(ascii),
        _ => skeleton.extend_from_slice(bytes),
    });
    skeleton
}

/// The bytes of `text` that give this `part` of its skeleton, with the blanks on both sides.
pub(super) fn source_len(text: &str, part: Range<usize>) -> usize {
    let (mut at, mut start, mut end) = (0, 0, text.len());
    visit(text, |source, bytes| {
        if at < part.start {
            start = source.end;
        } else if at >= part.end {
            end = end.min(source.start);
        }
        at += bytes.len();
    });
    end.saturating_sub(start)
}

/// Calls `keep` with each piece of the skeleton and its place in `text`.
fn visit(text: &str, mut keep: impl FnMut(Range<usize>, &[u8])) {
    let mut at = 0;
    loop {
        while let Some(&byte @ (b'!'..=b'[' | b']'..=b'~')) = text.as_bytes().get(at) {
            keep(at..at + 1, &[byte]);
            at += 1;
        }
        let Some(character) = text[at..].chars().next() else { return };
        let start = at;
        // UTF-16 is what `\u` counts in, so the halves of a surrogate pair need not be joined.
        let mut buffer = [0; 2];
        let units: &[u16] = if character == '\\' {
            // Each level of escaping doubles the backslashes, and only the last of them has a meaning.
            at = text.len() - text[at..].trim_start_matches('\\').len();
            let Some((unit, len)) = escape(&text[at..]) else { continue };
            at += len;
            &[unit]
        } else {
            at += character.len_utf8();
            character.encode_utf16(&mut buffer)
        };
        for &unit in units {
            match (char::from_u32(unit.into()), unit.to_be_bytes()) {
                (Some(blank), _) if blank.is_whitespace() => {}
                (Some('\u{1b}'), _) => at += colour_len(&text[at..]),
                (_, [0, ascii @ ..0x80]) => keep(start..at, &[ascii]),
                (_, [high, low]) => keep(start..at, &[0x80, high, low]),
            }
        }
    }
}

/// What the start of `text` stands for after a backslash, if not for itself, and its length.
fn escape(text: &str) -> Option<(u16, usize)> {
    match text.as_bytes().first()? {
        b'n' | b'r' | b't' | b'f' => Some((b' '.into(), 1)),
        b'b' => Some((0x08, 1)),
        b'u' => Some((u16::from_str_radix(text.get(1..5)?, 16).ok()?, 5)),
        _ => None,
    }
}

/// The length of the colour code that `text` starts with after an escape character, or zero.
fn colour_len(text: &str) -> usize {
    let is_parameter = |character: char| character.is_ascii_digit() || character == ';';
    let rest = text.strip_prefix('[').map(|rest| rest.trim_start_matches(is_parameter));
    rest.and_then(|rest| rest.strip_prefix('m')).map_or(0, |rest| text.len() - rest.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::to_json;

    #[test]
    fn escaping_changes_no_skeleton() {
        let pieces =
            ["\\", "\n", "n", "u", "00e9", "é", "😀", r"\ud83d", "\"", "\u{8}", "\u{1b}[1m", " "];
        let triples = pieces.iter().flat_map(|a| pieces.iter().map(move |b| [*a, *b]));
        for text in triples.flat_map(|[a, b]| pieces.map(|c| [a, b, c].concat())) {
            let inside = |text: &str| {
                let json = to_json(&text);
                json[1..json.len() - 1].to_owned()
            };
            let once = inside(&text);
            let in_ascii = once.replace('é', r"\u00e9").replace('😀', r"\ud83d\ude00");
            for escaped in [inside(&once), in_ascii, once] {
                assert_eq!(of(&escaped), of(&text), "{text:?} as {escaped:?}");
            }
        }
    }

    #[test]
    fn only_blanks_and_colours_are_left_out() {
        assert_eq!(of(" a\r\n\u{1b}[1;31mb\u{1b}[0m\t[2m"), b"ab[2m");
        assert_ne!(of("é"), of("è"));
        assert_eq!(source_len(r"xy\n a b  z", 2..4), r"\n a b  ".len());
    }
}
