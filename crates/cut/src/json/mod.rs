//! JSON and JSON Lines, read as spans of the source so that every kept value stays as it came.

mod doc;
mod main_part;
mod object;
mod own_cursor;
mod pages;
pub(crate) mod pointer;
mod scan;
mod shorten;
mod span;

pub(crate) use self::doc::{Doc, Entry, Kind, for_each_string, names};
pub(crate) use self::main_part::main_part;
pub(crate) use self::own_cursor::has_own_cursor;
pub(crate) use self::pages::{answer_page, entries_page, shaped_page};
pub(crate) use self::scan::{Index, Node, Parsed, parse};
pub use self::span::{Document, Member, Span};
