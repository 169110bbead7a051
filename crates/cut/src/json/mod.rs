//! JSON and JSON Lines, read as spans of the source so that every kept value stays as it came.

mod doc;
mod main_part;
mod object;
mod pages;
mod pointer;
mod scan;
mod shorten;

pub(crate) use self::doc::{Doc, Kind};
pub(crate) use self::main_part::main_part;
pub(crate) use self::pages::{entries_page, shaped_page};
pub(crate) use self::scan::{Index, Node, Parsed, parse};
