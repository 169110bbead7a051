//! What Weir knows of each coding agent's runtime: where it keeps its settings, and how Weir is wired
//! into them.

mod runtime;

pub use runtime::Runtime;
