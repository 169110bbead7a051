//! The message formats that Weir finds results in.
//!
//! Nothing here does I/O, and nothing is respelled: a changed message is the original's bytes with
//! some spans replaced.

mod arguments;
mod block_text;
mod blocks;
mod content_type;
mod fields;
pub mod framing;
pub mod mcp;
mod parts;
pub mod provider;
mod reminders;
mod runtime_cut;
pub mod sse;

pub use arguments::Arguments;
pub use content_type::charset;
pub use reminders::{Reminders, split_reminders};
pub use runtime_cut::RuntimeCut;
