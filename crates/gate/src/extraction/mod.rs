//! Extraction: a model with a fresh context reads a result, and answers one question about it.

mod call;
mod credentials;
mod prompt;
mod terms;
mod tokens;

pub(crate) use self::call::{Answered, ExtractionCall};
pub(crate) use self::terms::AskTerms;
