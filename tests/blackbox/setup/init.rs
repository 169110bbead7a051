use std::fs;
use std::process::Stdio;

use serde_json::json;
use tokio::process::Command;

use super::{SETTINGS, User};
use crate::support::{CAP, Run, assert_contains};

const OWN: &str = "{\r\n\t// The model.\r\n\t\"model\": \"x\"\r\n}\r\n";

#[tokio::test]
async fn it_says_what_it_changed_runs_twice_and_undoes() {
    let user = User::new();
    user.0.write(SETTINGS, OWN);

    let first = user.run("init claude").await;
    assert_contains(&first.stderr, "remove its comments");
    assert_contains(&first.success(), "  + permissions.allow allows `weir read`\n");
    let wired = user.0.read(SETTINGS);
    assert!(wired.starts_with("{\r\n\t// The model.\r\n\t\"model\": \"x\",\r\n\t\"env\": {\r\n"));

    assert!(user.run("init claude").await.success().starts_with("Nothing changed"));
    assert_eq!(user.0.read(SETTINGS), wired);

    assert_contains(&user.run("init claude --undo").await.success(), "  - statusLine\n");
    assert_eq!(user.0.read(SETTINGS), OWN);
    assert!(user.run("init claude --undo").await.success().starts_with("Nothing changed"));
}

#[tokio::test]
async fn a_dry_run_shows_the_values_and_writes_nothing() {
    let user = User::new();
    let shown = user.run("init claude --project --dry-run").await.success();
    assert_contains(&shown, ".claude/settings.local.json\n");
    assert_contains(&shown, "\"Bash(weir read:*)\"");
    assert!(!user.0.path(".claude").exists() && !user.0.path("a user/.local").exists());
    assert_eq!(fs::read_dir(user.0.path("a user/.claude")).unwrap().count(), 0);
}

#[tokio::test]
async fn one_file_that_does_not_parse_stops_every_change() {
    let user = User::new();
    user.0.write("a user/.claude.json", "{\n  \"a\": 1,\n  \"b\" 2\n}");
    assert_contains(&user.run("init claude").await.failure(2), "/.claude.json:3:7: ");
    assert_eq!(fs::read_dir(user.0.path("a user/.claude")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_policy_is_checked_before_it_is_wired() {
    let user = User::new();
    user.0.write("bad.yaml", "kind: [");
    assert_contains(&user.run("init claude --policy bad.yaml").await.failure(2), "bad.yaml:1:");
    assert!(!user.0.path(SETTINGS).exists());

    user.0.set_policy(json!({"default": {"initial": {"bytes": 10_001}}}));
    let run = user.run("init claude --policy policy.json").await;
    assert_contains(&run.stderr, "pages of 10001 bytes, but Claude Code cuts output beyond 10000");
}

#[tokio::test]
async fn the_wired_hook_needs_no_variable_and_no_working_directory() {
    let user = User::new();
    let mut init = user.command("init claude --policy policy.json");
    assert_eq!(Run::of(init.env("WEIR_STATE_DIR", "state"), "").await.stderr, "");

    let settings = user.settings();
    let hook = settings["hooks"]["PostToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut shell = Command::new("/bin/sh");
    user.isolate(shell.args(["-c", hook]).current_dir("/"));
    shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let event = json!({
        "hook_event_name": "PostToolUse",
        "session_id": "s",
        "tool_name": "Grep",
        "tool_input": {},
        "tool_response": {"content": "a.rs:1:needle\n".repeat(CAP / 8)},
    });
    let answer = Run::of(&mut shell, &event.to_string()).await.success();
    assert_contains(&answer, "weir read");
    assert_eq!(user.0.receipts("result").len(), 1);
}

#[tokio::test]
async fn a_binary_that_the_agent_would_not_find_is_warned_of() {
    let user = User::new();
    fs::remove_file(user.binary()).unwrap();
    assert_contains(&user.run("init claude").await.stderr, "`weir` is not on the PATH");
}

#[tokio::test]
async fn undoing_one_scope_names_the_wiring_of_the_other() {
    let user = User::new();
    let undo = "`weir init claude --project --undo` takes it out";
    assert_contains(&user.run("init claude --project").await.success(), undo);
    assert_contains(&user.run("init claude --undo").await.success(), undo);
    assert!(!user.run("init claude --project --undo").await.success().contains("wiring stays"));
}

#[tokio::test]
async fn a_flag_that_a_second_run_drops_is_named() {
    for flag in ["--policy builtin:claude", "--state-dir state"] {
        let user = User::new();
        let (flagged, note) = (format!("init claude {flag}"), "This replaces `weir init claude --");
        user.run(&flagged).await.success();
        assert!(!user.run(&flagged).await.success().contains(note));
        assert_contains(&user.run("init claude").await.success(), note);
    }
}

#[tokio::test]
async fn the_sandbox_may_write_where_the_commands_keep_their_state() {
    let user = User::new();
    // The XDG specification says to ignore a relative path.
    Run::of(user.command("init codex").env("XDG_STATE_HOME", "relative"), "").await.success();
    assert_contains(&user.0.read("a user/.codex/config.toml"), "a user/.local/state/weir");
}
