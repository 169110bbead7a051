//! Numbers as tables spell them.

use std::borrow::Cow;

/// Whether `text` is a number in JSON's grammar. An identifier such as `007` is not.
pub(super) fn is_json_number(text: &str) -> bool {
    fn digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let rest = || {
        let mut rest = match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [b'0', rest @ ..] => rest,
            whole => digits(whole)?,
        };
        if let [b'.', fraction @ ..] = rest {
            rest = digits(fraction)?;
        }
        match rest {
            [b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..] => digits(power),
            _ => Some(rest),
        }
    };
    rest().is_some_and(<[u8]>::is_empty)
}

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    /// `text` as JSON spells it, if it is a number, perhaps with a plus or separators of thousands.
    pub(super) fn parse(self, text: &str) -> Option<Cow<'_, str>> {
        if self == Self::Point && is_json_number(text) {
            return Some(text.into());
        }
        let (mark, group) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let sign = if text.starts_with(['-', '−']) { "-" } else { "" };
        let unsigned = text.strip_prefix(['+', '-', '−']).unwrap_or(text);
        if text.len() > 64 || !unsigned.starts_with(|c: char| c.is_ascii_digit() || c == mark) {
            return None;
        }
        let (whole, fraction) = unsigned.split_once(mark).unzip();
        let mut groups = whole.unwrap_or(unsigned).split([group, ' ', '\u{a0}', '\u{202f}', '\'']);
        let first = groups.next().filter(|first| !first.is_empty()).unwrap_or("0");
        let mut number = format!("{sign}{first}");
        for group in groups {
            number += (first.len() <= 3 && group.len() == 3).then_some(group)?;
        }
        number.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
        is_json_number(&number).then(|| number.into())
    }
}

/// Whether `text` is what a column of numbers holds where it has none.
pub(super) fn is_placeholder(text: &str) -> bool {
    ["", "-", "\\N", "#N/A", "N/A", "NA", "NaN", "None", "NULL"]
        .iter()
        .any(|placeholder| text.eq_ignore_ascii_case(placeholder))
}

#[cfg(test)]
mod tests {
    use super::DecimalMark::{Comma, Point};

    #[test]
    fn numbers_are_respelled_and_identifiers_are_not_numbers() {
        for (mark, text, number) in [
            (Point, "-1.50e3", Some("-1.50e3")),
            (Point, "+1,234.5", Some("1234.5")),
            (Point, ".5", Some("0.5")),
            (Comma, "1.234,5", Some("1234.5")),
            (Comma, "1.5", None),
            (Point, "1,5", None),
            (Point, "007", None),
            (Point, "1.2.3", None),
            (Point, "2026-01-02", None),
        ] {
            assert_eq!(mark.parse(text).as_deref(), number, "{text}");
        }
    }
}
