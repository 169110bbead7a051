//! Parses one line of an accessibility snapshot.
//!
//! | Tool | Line |
//! |---|---|
//! | Playwright | `- textbox "Name" [active] [ref=e4]: value` |
//! | agent-browser | `- heading "Name" [level=2, ref=e4]` |
//! | Chrome's developer tools | `uid=1_4 link "Name" description="..." url="..."` |

/// The attributes that say nothing about what a node is, or how to act on it.
const NOISE: &[&str] = &[
    "[cursor=pointer]",
    "[tabindex]",
    "atomic",
    "description=",
    "expandable",
    "focusable",
    "haspopup=",
    "keyshortcuts=",
    "live=",
    "relevant=",
    "selectable",
    "url=",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Node<'a> {
    pub(super) depth: usize,
    /// Such as `uid=1_4`, or empty.
    pub(super) uid: &'a str,
    pub(super) role: &'a str,
    pub(super) name: &'a str,
    attributes: &'a str,
    /// The text after the colon.
    pub(super) value: &'a str,
}

impl<'a> Node<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        // `grep -n` puts `12:` before a match, and `12-` before a line of context.
        let digits = line.bytes().take_while(u8::is_ascii_digit).count();
        let line = if digits == 0 { line } else { line[digits..].strip_prefix([':', '-'])? };
        let depth = line.bytes().take_while(|&byte| byte == b' ').count();
        let rest = line[depth..].trim_ascii_end();
        let (uid, rest) = match rest.strip_prefix("- ") {
            // YAML quotes a key that has a colon in it.
            Some(rest) => ("", rest.strip_prefix('\'').unwrap_or(rest)),
            None if rest.starts_with("uid=") => rest.split_once(' ')?,
            None => return None,
        };
        let is_in_role = |byte: &u8| byte.is_ascii_alphabetic() || b"/-".contains(byte);
        let (role, rest) = rest.split_at(rest.bytes().take_while(is_in_role).count());
        let (name, rest) = match rest.as_bytes() {
            _ if role.is_empty() => return None,
            [b' ', b'"', ..] => split_name(&rest[2..], role, !uid.is_empty()),
            [] | [b':' | b'\'', ..] | [b' ', b'[', ..] => ("", rest),
            _ if uid.is_empty() => return None,
            _ => ("", rest),
        };
        let colon = memchr::memchr(b':', rest.as_bytes()).filter(|_| uid.is_empty());
        let (attributes, value) = colon.map_or((rest, ""), |at| (&rest[..at], &rest[at + 1..]));
        let value = value.trim_ascii_start();
        let value = value.strip_prefix('"').and_then(|it| it.strip_suffix('"')).unwrap_or(value);
        Some(Self { depth, uid, role, name, attributes: attributes.trim_end_matches('\''), value })
    }

    /// Whether only a snapshot would have this line. A YAML list has lines like the others.
    pub(super) fn is_distinctive(&self) -> bool {
        !self.uid.is_empty()
            || self.attributes.contains("ref=")
            || matches!(self.role, "StaticText" | "/url")
    }

    /// Whether the node reacts to a click, whatever its role.
    pub(super) fn is_clickable(&self) -> bool {
        self.attributes.contains("pointer")
    }

    /// Such as `uid=1_4` or `ref=e4`.
    pub(super) fn reference(&self) -> Option<&'a str> {
        if !self.uid.is_empty() {
            return Some(self.uid);
        }
        let attributes = self.attributes.as_bytes();
        let start = attributes.array_windows().position(|it| it == b"ref=")?;
        let len = attributes[start..].iter().position(|byte| b"],".contains(byte))?;
        Some(&self.attributes[start..start + len])
    }

    pub(super) fn level(&self) -> Option<u8> {
        let digits = self.attributes.split_once("level=")?.1.trim_start_matches('"');
        digits.get(..1)?.parse().ok()
    }

    pub(super) fn url(&self) -> Option<&'a str> {
        let quoted = self.attributes().find_map(|attribute| attribute.strip_prefix("url="))?;
        Some(quoted.trim_matches('"'))
    }

    /// The ref and the states, such as `[checked]` or `value="3"`.
    pub(super) fn useful_attributes(&self) -> impl Iterator<Item = &'a str> {
        self.attributes().filter(|attribute| !NOISE.iter().any(|it| attribute.starts_with(it)))
    }

    fn attributes(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let mut rest = self.attributes;
        std::iter::from_fn(move || {
            rest = rest.trim_ascii_start();
            let bytes = rest.as_bytes();
            let stop = bytes.iter().position(|byte| b" \"[".contains(byte)).unwrap_or(bytes.len());
            let past = |closer| memchr::memchr(closer, &bytes[stop + 1..]).map(|at| stop + at + 2);
            let end = match bytes.get(stop) {
                Some(b'"') => past(b'"'),
                Some(b'[') => past(b']'),
                _ => Some(stop),
            };
            let attribute;
            (attribute, rest) = rest.split_at(end.unwrap_or(bytes.len()));
            (!attribute.is_empty()).then_some(attribute)
        })
    }
}

/// Splits `text` at the quote that ends a name. Chrome does not escape the quotes within one.
fn split_name<'a>(text: &'a str, role: &str, is_chrome: bool) -> (&'a str, &'a str) {
    if role == "StaticText" {
        return (text.strip_suffix('"').unwrap_or(text), "");
    }
    let bytes = text.as_bytes();
    let mut is_nested = false;
    let is_end = |&at: &usize| {
        if !is_chrome {
            return bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0;
        }
        let may_close = matches!(bytes.get(at + 1), None | Some(b' '));
        let is_end = may_close && !is_nested;
        is_nested = !is_nested;
        is_end
    };
    let end = memchr::memchr_iter(b'"', bytes).find(is_end);
    end.map_or((text, ""), |at| (&text[..at], &text[at + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tools_line_gives_its_name_states_and_value() {
        for (line, expected) in [
            (r#"  - textbox "To" [ref=e4] [cursor=pointer]: "a: b""#, ("To", "[ref=e4]", "a: b")),
            (r#"- 'link "Re: \"x\"" [ref=e5]':"#, (r#"Re: \"x\""#, "[ref=e5]", "")),
            (r#"12-  - tab "A" [selected, ref=e6] focusable"#, ("A", "[selected, ref=e6]", "")),
            (
                r#"uid=1_2 radio "An "odd" one" url="a b" checked"#,
                (r#"An "odd" one"#, "checked", ""),
            ),
        ] {
            let node = Node::parse(line).unwrap();
            let states: String = node.useful_attributes().collect();
            assert_eq!((node.name, &*states, node.value), expected, "{line}");
        }
        assert_eq!(Node::parse("- Page URL: https://example.com/"), None);
    }
}
