//! Extraction: a model with a fresh context reads a result, and answers one question about it.

mod branch;
mod credentials;
mod prompt;
mod terms;
mod tokens;

pub(crate) use self::branch::{Answered, Branch};
pub(crate) use self::terms::AskTerms;
