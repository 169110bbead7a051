//! Reads the lines of a log as a terminal would show them, and classifies each.

pub(crate) mod classify;
pub(crate) mod clean;
mod clip;
mod detect;
mod fingerprint;
mod kind;
mod line;
mod matcher;
mod phrases;
mod signals;
pub(crate) mod syntax;
pub(crate) mod test_name;

pub(crate) use detect::is_log;
pub(crate) use fingerprint::{Fingerprint, HASHED_BYTES};
pub(crate) use kind::LineKind;
pub(crate) use line::{Line, LineReader, LineRef, Log};
