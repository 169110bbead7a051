//! Who may call Weir, and what keeps callers apart.

mod access;
mod isolation;
