//! The commands with which a runtime calls Weir.

use serde::{Deserialize, Serialize};

use crate::Runtime;

/// The binary and its flags. A runtime's hooks get none of the user's `WEIR_*` variables, so every
/// command spells them out. Paths are absolute.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    pub binary: String,
    /// A file or `builtin:NAME`, in place of the runtime's built-in policy.
    pub policy: Option<String>,
    pub state_dir: Option<String>,
}

impl Invocation {
    /// `WEIR hook RUNTIME [--policy P] [--state-dir D]`.
    pub(crate) fn hook(&self, runtime: Runtime) -> Vec<String> {
        let mut words = vec![self.binary.clone(), "hook".into(), runtime.name().into()];
        words.extend(self.flags());
        words
    }

    /// `WEIR COMMAND --policy P [--state-dir D]`, for a command that does not know its runtime.
    pub(crate) fn command(&self, command: &str, runtime: Runtime) -> Vec<String> {
        let explicit = Self { policy: Some(self.policy_for(runtime)), ..self.clone() };
        let mut words = vec![self.binary.clone(), command.into()];
        words.extend(explicit.flags());
        words
    }

    pub fn policy_for(&self, runtime: Runtime) -> String {
        self.policy.clone().unwrap_or_else(|| format!("builtin:{}", runtime.name()))
    }

    pub(crate) fn flags(&self) -> impl Iterator<Item = String> {
        [("--policy", &self.policy), ("--state-dir", &self.state_dir)]
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?]))
            .flatten()
    }
}

/// `words` as a command line for a POSIX shell.
pub(crate) fn shell_line(words: &[impl AsRef<str>]) -> String {
    // Quoting fails only on a NUL, which no path or argument can hold.
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(AsRef::as_ref)).unwrap_or_default()
}
