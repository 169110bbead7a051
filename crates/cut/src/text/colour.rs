//! Takes terminal sequences out of a line, so that a search matches what a page shows.

use std::borrow::Cow;

use memchr::memchr2;
use weir_json::find_near;

pub(crate) const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;

/// Whether `text` has nothing that could start a terminal sequence.
pub(crate) fn is_colourless(text: &[u8]) -> bool {
    memchr2(ESC, b'^', text).is_none()
}

/// [`strip_colours`], with no copy of a line that cannot have any.
pub(crate) fn colourless(line: &[u8]) -> Cow<'_, [u8]> {
    if is_colourless(line) {
        return Cow::Borrowed(line);
    }
    let mut plain = Vec::with_capacity(line.len());
    strip_colours(line, &mut plain);
    Cow::Owned(plain)
}

/// Appends `line` without its terminal sequences, also where an earlier tool spelled them `^[`.
pub(crate) fn strip_colours(mut line: &[u8], out: &mut Vec<u8>) {
    // In coloured output the next sequence is mostly too near for a call into `memchr` to pay.
    while let Some(at) = find_near::<1>(ESC, b'^', line) {
        out.extend_from_slice(&line[..at]);
        line = match &line[at..] {
            [ESC, rest @ ..] => after_sequence(rest),
            [b'^', b'[', rest @ ..] if matches!(rest, [b'[', b'0'..=b'9', ..]) => {
                after_sequence(rest)
            }
            _ => {
                out.push(b'^');
                &line[at + 1..]
            }
        };
    }
    out.extend_from_slice(line);
}

fn after_sequence(sequence: &[u8]) -> &[u8] {
    match sequence {
        [b'[', rest @ ..] => {
            let parameters = rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
            let closed = rest.get(parameters).is_some_and(u8::is_ascii);
            &rest[parameters + usize::from(closed)..]
        }
        [b']' | b'_', rest @ ..] => match memchr2(BEL, ESC, rest) {
            Some(end) => &rest[end + usize::from(rest[end] == BEL)..],
            None => rest,
        },
        [b'(', b'B', rest @ ..] | [b'\\' | b'7' | b'8' | b'M', rest @ ..] | rest => rest,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_string_ends_at_a_bell_or_at_the_next_escape() {
        for line in
            ["a\x1b]0;title\x07b", "a\x1b]0;title\x1b\\b", "a\x1b]0;title\x1b[32mb", "a\x1b]b"]
        {
            assert_eq!(*colourless(line.as_bytes()), *b"ab", "{line:?}");
        }
    }
}
