//! What each runtime needs in its settings, with one module for each runtime.

mod claude;
mod codex;
mod context;
mod declaration;
mod gemini;
mod opencode;

use std::fmt::Debug;
use std::path::PathBuf;

pub(crate) use self::context::Context;
pub use self::declaration::Fault;
pub(crate) use self::declaration::Wiring;
use crate::{Error, Host, Runtime};

/// How Weir fits into one runtime.
pub(crate) trait Integration: Debug + Sync {
    /// The runtime's folder for the user's settings.
    fn folder(&self, host: &Host) -> PathBuf;

    /// The most bytes of a command's output that the runtime passes to the model uncut.
    fn output_limit(&self) -> u64;

    /// The changes for `context.scope`. They are the same whether or not they were made before.
    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error>;
}

pub(crate) fn integration(runtime: Runtime) -> &'static dyn Integration {
    match runtime {
        Runtime::Claude => &claude::Claude,
        Runtime::Codex => &codex::Codex,
        Runtime::OpenCode => &opencode::OpenCode,
        Runtime::Gemini => &gemini::Gemini,
    }
}
