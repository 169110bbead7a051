//! JSON read in place, as spans of its source, so that no value is built or respelled.
//!
//! Most callers want a [`Document`] and its [`Span`]s. Beneath them, [`scan`] validates a source and
//! a [`Tree`] walks it by [`Node`]s, which are plain offsets and so can be stored.

mod block;
pub mod escape;
pub mod pointer;
mod scan;
mod span;
pub mod splice;
mod tree;

pub use block::find_near;
pub use scan::{Index, Node, Scanned, scan};
pub use span::{Document, Member, Span};
pub use tree::{Entries, Entry, Position, Tree, ValueKind};
