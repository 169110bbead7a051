//! An MCP server, as a runtime's settings give it.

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
        weir_runtimes::runs_weir_mcp(
            self.command.iter().chain(&self.args).map(String::as_str),
            None,
        )
    }
}
