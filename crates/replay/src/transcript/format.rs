//! What each format of transcript has to provide.

use std::borrow::Cow;
use std::fmt::Debug;

use weir_json::Span;

use super::history::Body;

/// Reads the records of one file. A record is a line of JSON Lines, or a whole JSON file.
pub(super) trait Format: Debug {
    /// Takes `record` if it is this format's, and adds each conversation that it ends to `done`.
    fn read(&mut self, record: Span<'_>, done: &mut Vec<Body>) -> bool;

    /// Ends every conversation that is still open.
    fn finish(&mut self, done: &mut Vec<Body>);
}

/// The string at `pointer`.
pub(super) fn text<'a>(record: Span<'a>, pointer: &str) -> Option<Cow<'a, str>> {
    record.pointer(pointer)?.as_str()
}
