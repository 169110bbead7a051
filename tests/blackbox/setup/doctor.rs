use std::fs;

use serde_json::{Value, json};

use super::{SETTINGS, User};
use crate::support::{assert_contains, assert_includes};

/// The one fault that `weir doctor` finds.
async fn fault(user: &User) -> Value {
    let run = user.run("doctor --json").await;
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.code, &report["healthy"]), (1, &json!(false)), "{run:?}");
    let mut faults = report["checks"].as_array().unwrap().clone();
    faults.retain(|check| check["status"] == "fault");
    let [fault] = faults.try_into().unwrap();
    fault
}

fn message(fault: &Value) -> &str {
    fault["message"].as_str().unwrap()
}

#[tokio::test]
async fn an_installed_runtime_is_a_fault_until_either_scope_is_wired() {
    let user = User::new();
    let expected = json!({"subject": "claude", "remedy": "run `weir init claude`"});
    assert_includes(&fault(&user).await, &expected);

    user.run("init claude --project").await.success();
    let report = user.run("doctor").await.success();
    assert_contains(&report, "ok     claude    wired for the project\n");
    assert_contains(&report, ".local/state/weir works\n");
    assert_contains(&report, "An agent that can write its own settings can lift this budget.");
    assert!(!user.0.path("a user/.local/state/weir/receipts.jsonl").exists());
}

#[tokio::test]
async fn the_remedy_repeats_the_flags_of_the_wiring() {
    let user = User::new();
    user.run("init claude --policy builtin:claude").await.success();
    user.0.write("a user/.claude.json", r#"{"mcpServers": {"new": {"command": "a"}}}"#);
    assert_eq!(fault(&user).await["remedy"], "run `weir init claude --policy builtin:claude`");

    user.0.write(SETTINGS, "{\n]");
    assert_contains(message(&fault(&user).await), "settings.json:2:1: ");
}

#[tokio::test]
async fn the_wired_policy_must_load_and_fit() {
    let user = User::new();
    user.run("init claude --policy policy.json").await.success();
    user.0.set_policy(json!({"mode": "observe"}));
    assert_contains(&user.run("doctor").await.success(), "The mode is observe");

    user.0.set_policy(json!({"rules": [{"tool": "Bash", "initial": {"bytes": "16KiB"}}]}));
    assert_contains(message(&fault(&user).await), "Bash pages of 16384 bytes");

    fs::remove_file(user.0.path("policy.json")).unwrap();
    assert_contains(message(&fault(&user).await), "cannot read the policy");
}

#[tokio::test]
async fn the_wired_store_must_work() {
    let user = User::new();
    user.run("init claude --state-dir state").await.success();
    user.0.write("state", "a file");
    assert_eq!(fault(&user).await["subject"], "store");

    fs::remove_file(user.0.path("state")).unwrap();
    user.run("doctor").await.success();
    user.0.write("state/secret", "weak");
    assert_contains(message(&fault(&user).await), "cannot store a result");
}

#[tokio::test]
async fn an_unwired_runtime_is_only_a_note_once_another_is_wired() {
    let user = User::new();
    user.run("init gemini").await.success();
    let note = "note   claude    Claude Code is installed, but not wired. `weir init claude`";
    assert_contains(&user.run("doctor").await.success(), note);
}

#[tokio::test]
async fn the_note_on_a_mode_names_a_command_that_shows_the_override() {
    let user = User::new();
    user.run("init claude --state-dir state").await.success();
    let pause = "mode off --reason debugging --local --policy builtin:claude --state-dir state";
    user.run(pause).await.success();

    let report = user.run("doctor").await.success();
    let command = report.split('`').find_map(|span| span.strip_prefix("weir mode ")).unwrap();
    assert_contains(&user.run(&format!("mode {command}")).await.success(), ": debugging\n");
}
