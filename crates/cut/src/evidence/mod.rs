//! The evidence view: the lines of a log that explain its outcome.

use crate::text::{Text, Width};

/// A first page that is drawn from all over a text.
pub(crate) struct Evidence {
    /// Decoded text, with a marker in each gap.
    pub(crate) content: String,
    /// How many of the source's lines it shows, whole or in part.
    pub(crate) lines: usize,
}

/// Whether `text` is a log or a command's output, as opposed to source code, a diff, prose or a table.
pub(crate) fn is_output(text: Text<'_>) -> bool {
    let _ = text;
    false
}

/// The evidence within `room`, which with [`Width::Source`] is counted as inside a JSON string.
pub(crate) fn select(text: Text<'_>, room: usize, width: Width) -> Evidence {
    let _ = (text, room, width);
    Evidence { content: String::new(), lines: 0 }
}
