//! An entry that a wiring asks for in a settings file.

use serde_json::Value;

#[derive(Debug)]
pub(crate) struct Change {
    pub(crate) keys: Vec<String>,
    pub(crate) operation: Operation,
    /// What the entry does, as in "allows `weir read`".
    pub(crate) purpose: String,
}

#[derive(Debug)]
pub(crate) enum Operation {
    SetIfAbsent(Value),
    /// Sets the value. Undoing puts back the old one.
    Replace(Value),
    /// Adds an entry to an array that lacks it.
    Append(Value),
    /// Puts these words, `weir mcp` and its flags, before each stdio server of a table.
    WrapServers(Vec<String>),
}
