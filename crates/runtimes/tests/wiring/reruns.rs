//! Wiring and undoing after something else has changed.

use std::fs;

use serde_json::{Value, json};

use crate::home::{Home, SETTINGS};

fn push(array: &mut Value, entry: Value) {
    array.as_array_mut().unwrap().push(entry);
}

#[test]
fn another_binary_and_policy_replace_the_old_ones_in_place() {
    let mut home = Home::new();
    home.init();
    let own_hook = json!({"matcher": "Edit", "hooks": [{"command": "fmt"}]});
    home.edit(SETTINGS, |settings| push(&mut settings["hooks"]["PostToolUse"], own_hook.clone()));
    assert!(home.init().files.is_empty());

    home.invocation.binary = "/opt/weir".into();
    home.invocation.policy = Some("/etc/p.yaml".into());
    home.init();
    let settings = home.json(SETTINGS);
    let [weirs, own] = &settings["hooks"]["PostToolUse"].as_array().unwrap()[..] else { panic!() };
    assert_eq!(
        weirs["hooks"][0]["command"],
        r#"[ -n "$WEIR_PROJECT_HOOKS" ] || /opt/weir hook claude --policy /etc/p.yaml || true"#
    );
    assert_eq!(*own, own_hook);
    assert_eq!(settings["statusLine"]["command"], "/opt/weir statusline --policy /etc/p.yaml");
}

#[test]
fn undoing_keeps_later_changes_and_restores_what_was_replaced() {
    let home = Home::new();
    home.write(SETTINGS, r#"{"env": {"CLAUDE_CODE_SHELL_PREFIX": "log"}}"#);
    home.init();
    home.edit(SETTINGS, |settings| {
        push(&mut settings["permissions"]["allow"], "Bash(ls)".into());
        push(&mut settings["hooks"]["UserPromptSubmit"][0]["hooks"], json!({"command": "mine"}));
        settings["hooks"]["PostToolUse"][0]["hooks"][0]["timeout"] = 5.into();
        settings["statusLine"]["command"] = "mine".into();
    });

    home.undo();
    let expected = json!({
        "env": {"CLAUDE_CODE_SHELL_PREFIX": "log"},
        "permissions": {"allow": ["Bash(ls)"]},
        "hooks": {"UserPromptSubmit": [{"hooks": [{"command": "mine"}]}]},
        "statusLine": {"type": "command", "command": "mine"},
    });
    assert_eq!(home.json(SETTINGS), expected);
}

#[test]
fn a_created_file_stays_once_the_user_has_added_to_it() {
    let home = Home::new();
    home.init();
    home.edit(SETTINGS, |settings| settings["model"] = "x".into());
    home.undo();
    assert_eq!(home.json(SETTINGS), json!({"model": "x"}));
}

#[test]
fn without_its_record_weir_still_knows_its_hooks_and_its_prefix() {
    let mut home = Home::new();
    home.init();
    fs::remove_dir_all(home.path(".local")).unwrap();
    home.invocation.binary = "/opt/weir".into();
    home.init();
    assert_eq!(home.read(SETTINGS).matches("hook claude").count(), 2);
    assert!(!home.read(".claude/weir-shell.sh").contains("weir-shell"), "the script runs itself");

    fs::remove_dir_all(home.path(".local")).unwrap();
    home.undo();
    let settings = home.read(SETTINGS);
    assert!(!settings.contains("hook claude") && !settings.contains("weir-shell"), "{settings}");
}

#[test]
fn the_users_own_statusline_stays() {
    let home = Home::new();
    home.write(SETTINGS, r#"{"statusLine": {"command": "mine"}}"#);
    assert!(home.init().notes[0].starts_with("Your statusline stays."));
    assert_eq!(home.json(SETTINGS)["statusLine"], json!({"command": "mine"}));
}
