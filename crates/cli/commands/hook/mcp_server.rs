//! An MCP server, as a runtime's settings give it.

use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct McpServer {
    command: Option<String>,
    #[serde(default)]
    args: Vec<String>,
}

impl McpServer {
    /// Whether `weir mcp` has held the server's results to the budget, and counted them, already.
    pub(super) fn is_wrapped(&self) -> bool {
        let words: Vec<_> = self.command.iter().chain(&self.args).collect();
        words.windows(2).any(|pair| Path::new(pair[0]).ends_with("weir") && pair[1] == "mcp")
    }
}
