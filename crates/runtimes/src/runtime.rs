//! The runtimes that Weir can be wired into.

use std::fmt;

/// A program that runs a coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Claude,
    Codex,
    OpenCode,
    Gemini,
}

impl Runtime {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::OpenCode, Self::Gemini];

    /// The name of the runtime's command, and of its built-in policy.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::OpenCode => "opencode",
            Self::Gemini => "gemini",
        }
    }

    /// The name of the tool with which the runtime's agent runs a command.
    pub const fn shell_tool(self) -> &'static str {
        match self {
            Self::Claude | Self::Codex => "Bash",
            Self::OpenCode => "bash",
            Self::Gemini => "run_shell_command",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|runtime| runtime.name() == name)
    }
}

/// The product's name.
impl fmt::Display for Runtime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::OpenCode => "OpenCode",
            Self::Gemini => "Gemini CLI",
        })
    }
}
