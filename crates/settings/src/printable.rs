//! Makes a user's text safe to show in a message.

use std::borrow::Cow;
use std::path::Path;

/// Escapes the control and invisible characters of `text`, so that a terminal shows them.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if is_hidden(c) { escaped.extend(c.escape_default()) } else { escaped.push(c) }
    }
    escaped.into()
}

/// `path` with control characters escaped, for a message.
pub fn display_path(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

/// Controls, the no-break and zero-width spaces, and the marks that reorder text.
pub(crate) fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{a0}' | '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}
