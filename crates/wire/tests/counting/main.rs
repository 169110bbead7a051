//! Whatever in a result is neither media nor protocol counts, and a page takes its place.

mod cases;
mod fingerprints;
mod formats;
mod property;
mod typed;
