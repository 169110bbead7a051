//! Hooks that must do their work whatever surrounds them.

use serde_json::json;

use super::{ERROR, home_with_log};
use crate::support::{Run, assert_contains};

#[tokio::test]
async fn a_bad_variable_stops_exec_but_not_a_runtimes_shell() {
    let home = home_with_log();
    for (name, value) in [("WEIR_MODE", "on"), ("WEIR_POLICY", ""), ("WEIR_STATE_DIR", "")] {
        Run::of(home.command("exec -- true").env(name, value), "").await.failure(2);
        for hook in ["claude --shell", "codex", "opencode"] {
            let mut command = home.command(&format!("hook {hook} -- cat big.log"));
            let page = Run::of(command.env(name, value), "").await.success();
            assert_contains(&page, "weir read");
        }
    }
}

#[tokio::test]
async fn a_result_with_half_an_emoji_is_cut() {
    let home = home_with_log();
    let text = home.read("big.log") + "HALF";
    let event = json!({
        "event": "result", "session": "s", "session_id": "s", "tool": "grep", "tool_name": "Grep",
        "tool_input": {}, "output": text, "tool_response": {"content": text, "llmContent": text},
    });
    for (runtime, name) in [("claude", "PostToolUse"), ("gemini", "AfterTool"), ("opencode", "")] {
        let mut event = event.clone();
        event["hook_event_name"] = name.into();
        let event = event.to_string().replace("HALF", r"\ud83d");
        assert_contains(&home.pipe(&event, &format!("hook {runtime}")).await.success(), ERROR);
    }
}

#[tokio::test]
async fn a_result_whose_saved_file_is_gone_is_still_cut() {
    let home = home_with_log();
    let output = home.read("big.log");
    let event =
        json!({"event": "result", "session": "s", "tool": "grep", "output": output, "saved": "no"});
    assert_contains(&home.pipe(&event.to_string(), "hook opencode").await.success(), "weir read");
}
