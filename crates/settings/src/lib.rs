//! Reads a YAML or JSON file into typed settings, and says where and why when it cannot.
//!
//! A file is parsed once, into a tree that remembers positions. Types are read from that tree, so
//! a check that runs afterwards can point at a value just as precisely, through a [`Place`].
//!
//! A `Deserialize` implementation reports a bad value as `cause; fix`.

mod de;
mod diagnostic;
mod encoding;
mod error;
mod file;
mod name;
mod node;
mod printable;
mod size;
mod syntax;
#[cfg(test)]
mod tests;

pub use diagnostic::Diagnostic;
pub use file::{Place, SettingsFile};
pub use name::Name;
pub use printable::{display_path, printable};
pub use size::{ByteSize, InvalidSize};

/// The largest integer that canonical JSON, whose numbers are doubles, tells from its neighbours.
pub const MAX_INTEGER: u64 = 1 << 53;
