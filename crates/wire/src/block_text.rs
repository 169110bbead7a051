//! The text of a block, which is decoded when it is first read.
//!
//! A provider's request repeats every earlier result, and Weir reads none of those again.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use weir_json::Span;

#[derive(Debug)]
pub(crate) enum BlockText<'a> {
    Ready(Cow<'a, str>),
    /// A JSON string that has escapes, and what it stands for.
    Escaped(Span<'a>, OnceLock<String>),
}

impl<'a> BlockText<'a> {
    /// What a string stands for, or the JSON of any other value.
    pub(crate) fn of(value: Span<'a>) -> Self {
        if value.is_string() && memchr::memchr(b'\\', value.raw().as_bytes()).is_some() {
            return Self::Escaped(value, OnceLock::new());
        }
        Self::Ready(value.as_str().unwrap_or(value.raw().into()))
    }

    pub(crate) fn into_string(self) -> String {
        match self {
            Self::Ready(text) => text.into_owned(),
            Self::Escaped(string, text) => text.into_inner().unwrap_or_else(|| decode(string)),
        }
    }
}

impl Deref for BlockText<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Self::Ready(text) => text,
            Self::Escaped(string, text) => text.get_or_init(|| decode(*string)),
        }
    }
}

fn decode(string: Span<'_>) -> String {
    string.as_str().unwrap_or_default().into_owned()
}
