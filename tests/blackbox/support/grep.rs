//! A large result that passes through a hook.

use serde_json::{Value, json};

use super::Home;
use super::samples::prose;

impl Home {
    /// The page that Claude Code's hook makes of a search in `session` that finds `prose(1000)`.
    pub(crate) async fn grep(&self, session: &str) -> String {
        let event = json!({
            "hook_event_name": "PostToolUse", "session_id": session, "tool_name": "Grep",
            "tool_input": {"pattern": "river"},
            "tool_response": {"mode": "content", "content": prose(1000)},
        });
        let answer =
            self.pipe(&event.to_string(), "hook claude --policy policy.json").await.success();
        let answer: Value = answer.parse().unwrap();
        answer["hookSpecificOutput"]["updatedToolOutput"]["content"].as_str().unwrap().to_owned()
    }
}
