//! Claude Code's shell prefix and hooks, run by a real shell.

use std::fs;
use std::process::Command;

use serde_json::json;
use weir_runtimes::Scope;

use crate::home::{Home, LOCAL_SETTINGS, SETTINGS};

const TOOL_CALL: &str = "echo plain && pwd -P >| /dev/null";

/// Runs `script` with the `env` of one settings file, and `line` as `$1`. It must succeed.
fn sh(home: &Home, settings: &str, script: &str, line: &str) -> String {
    let settings = home.json(settings);
    let variables = settings["env"].as_object().unwrap().iter();
    let output = Command::new("/bin/sh")
        .env_clear()
        .env("SHELL", "/bin/sh")
        .envs(variables.map(|(name, value)| (name, value.as_str().unwrap())))
        .args(["-c", script, "sh", line])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// The script is read, not executed, since another test's fork may still hold it open for writing.
fn through_prefix(home: &Home, settings: &str, line: &str) -> String {
    sh(home, settings, r#". "$CLAUDE_CODE_SHELL_PREFIX""#, line)
}

fn hook(home: &Home, settings: &str) -> String {
    let command = &home.json(settings)["hooks"]["PostToolUse"][0]["hooks"][0]["command"];
    command.as_str().unwrap().to_owned()
}

#[test]
fn only_the_bash_tool_goes_through_weir_and_only_while_it_is_installed() {
    let mut home = Home::new();
    home.invocation.state_dir = Some("/a $b".into());
    home.init();
    assert_eq!(
        through_prefix(&home, SETTINGS, TOOL_CALL),
        format!("weir|hook|claude|--state-dir|/a $b|--shell|--|/bin/sh|-c|{TOOL_CALL}|")
    );
    assert_eq!(through_prefix(&home, SETTINGS, "echo a hook"), "a hook\n");

    fs::remove_file(home.path("bin/weir")).unwrap();
    assert_eq!(through_prefix(&home, SETTINGS, TOOL_CALL), "plain\n");
    assert_eq!(through_prefix(&home, SETTINGS, &hook(&home, SETTINGS)), "");
}

#[test]
fn the_users_own_prefix_is_chained_once_in_either_scope() {
    let mut home = Home::new();
    let env = json!({"CLAUDE_CODE_SHELL_PREFIX": "/bin/echo -n own"});
    home.write(SETTINGS, json!({"env": env}).to_string());
    for (scope, settings) in [(Scope::User, SETTINGS), (Scope::Project, LOCAL_SETTINGS)] {
        home.scope = scope;
        home.init();
        assert_eq!(
            through_prefix(&home, settings, TOOL_CALL),
            format!("weir|hook|claude|--shell|--|/bin/echo|-n|own|{TOOL_CALL}|")
        );
        assert_eq!(through_prefix(&home, settings, "a hook"), "own a hook");
    }
}

#[test]
fn a_prefix_from_the_environment_outlives_a_rerun_inside_the_agent() {
    let mut home = Home::new();
    home.variables = vec![("CLAUDE_CODE_SHELL_PREFIX", "/bin/echo".into())];
    home.init();
    home.variables[0].1 = home.path(".claude/weir-shell.sh");
    assert!(home.init().files.is_empty());
    assert_eq!(through_prefix(&home, SETTINGS, "a hook"), "a hook\n");
}

#[test]
fn the_users_hooks_stand_back_in_a_wired_project() {
    let mut home = Home::new();
    home.init();
    home.scope = Scope::Project;
    home.init();
    let (users, projects) = (hook(&home, SETTINGS), hook(&home, LOCAL_SETTINGS));

    assert_eq!(sh(&home, SETTINGS, &users, ""), "weir|hook|claude|");
    assert_eq!(sh(&home, LOCAL_SETTINGS, &users, ""), "");
    assert_eq!(sh(&home, LOCAL_SETTINGS, &projects, ""), "weir|hook|claude|");
}
