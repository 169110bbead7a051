//! Where the runtimes keep their settings. `weir init` writes to the files that `weir run` reads.

use std::path::{Path, PathBuf};

use crate::Host;

impl Host {
    pub(crate) fn data_home(&self) -> PathBuf {
        self.folder("XDG_DATA_HOME", ".local/share")
    }

    pub(crate) fn claude_folder(&self) -> PathBuf {
        self.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    /// The file with the user's MCP servers and trusted projects.
    pub fn claude_state_file(&self) -> PathBuf {
        self.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json")
    }

    /// The project's local settings, and the shared ones that those override.
    pub(crate) fn claude_project_files(&self) -> [PathBuf; 2] {
        ["settings.local.json", "settings.json"].map(|name| self.project.join(".claude").join(name))
    }

    pub(crate) fn codex_home(&self) -> PathBuf {
        self.folder("CODEX_HOME", ".codex")
    }

    /// The folder that holds the user's `.gemini`.
    pub(crate) fn gemini_home(&self) -> PathBuf {
        self.folder("GEMINI_CLI_HOME", "")
    }

    /// The folder that OpenCode reads whatever `OPENCODE_CONFIG_DIR` says.
    pub(crate) fn opencode_global_folder(&self) -> PathBuf {
        self.folder("XDG_CONFIG_HOME", ".config").join("opencode")
    }
}

/// The settings files that OpenCode looks for in `folder`, the weakest first.
pub(crate) fn opencode_files(folder: &Path) -> [PathBuf; 2] {
    ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name))
}
