//! Files as users keep them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use weir_runtimes::{Runtime, Scope};

use crate::home::{Home, SETTINGS};

#[test]
fn every_wiring_is_stable_and_leaves_no_trace_when_undone() {
    for runtime in Runtime::ALL {
        for scope in Scope::ALL {
            let mut home = Home::new();
            (home.runtime, home.scope) = (runtime, scope);
            // Codex's wiring makes the state directory, which undoing keeps.
            fs::create_dir_all(home.path(".local/state/weir")).unwrap();
            let before = home.tree();
            assert!(!home.init().files.is_empty(), "{runtime} {scope}");
            let wired = home.tree();
            assert!(home.init().files.is_empty(), "{runtime} {scope}");
            assert_eq!(home.tree(), wired, "{runtime} {scope}");
            home.undo();
            assert_eq!(home.tree(), before, "{runtime} {scope}");
        }
    }
}

#[test]
fn undoing_gives_back_the_same_bytes() {
    for text in [
        "",
        "{}",
        "{ }\n\n",
        "// only a comment",
        r#"{"permissions":{"allow":["Bash(ls)"]},"env":{},"hooks":{"PostToolUse":[]}}"#,
        "\u{feff}{\r\n\t\"model\": \"x\", // why\r\n}\r\n",
        "{\n    \"env\": {\"CLAUDE_CODE_SHELL_PREFIX\": \"\\/bin\\/log\"},\r\n    \"n\": 1e3\n}",
        r#"{"permissions": {"allow": ["Bash(weir read:*)"]}, "statusLine": null}"#,
    ] {
        let mut home = Home::new();
        home.write(SETTINGS, text);
        let before = home.tree();
        home.init();
        assert!(home.read(SETTINGS).contains("weir-shell.sh"), "{text}");
        home.invocation.policy = Some("builtin:agent".into());
        home.init();
        home.undo();
        assert_eq!(home.tree(), before);
    }
}

#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_mode() {
    let home = Home::new();
    home.write("dotfiles/claude.json", "{}\n");
    let file = home.path("dotfiles/claude.json");
    fs::set_permissions(&file, Permissions::from_mode(0o660)).unwrap();
    fs::create_dir(home.path(".claude")).unwrap();
    symlink("../dotfiles/claude.json", home.path(SETTINGS)).unwrap();

    home.init();
    assert!(home.path(SETTINGS).is_symlink());
    assert!(home.read("dotfiles/claude.json").contains("hook claude"));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o660);
}

#[test]
fn a_file_that_weir_cannot_use_is_named() {
    for (name, contents, message) in [
        (SETTINGS, &b"{\n \"a\": \"\xe9\"}"[..], "settings.json:2:8: the file is not UTF-8 text"),
        (SETTINGS, br#"{"env": []}"#, "settings.json: `env` must be an object"),
        (SETTINGS, br#"{"permissions": {"allow": "x"}}"#, "`permissions.allow` must be an array"),
        (".claude/weir-shell.sh", b"mine", "weir-shell.sh: this file is not Weir's; move it away"),
    ] {
        let home = Home::new();
        home.write(name, contents);
        let error = home.plan().unwrap_err().to_string();
        assert!(error.ends_with(message), "{error}");
    }
}

#[test]
fn no_file_changes_unless_all_can() {
    let home = Home::new();
    home.write(".claude.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);
    fs::set_permissions(home.path(".claude.json"), Permissions::from_mode(0o444)).unwrap();
    let before = home.tree();

    let error = home.plan().unwrap().commit().unwrap_err().to_string();
    assert!(error.ends_with(".claude.json: the file is read-only"), "{error}");
    assert_eq!(home.tree(), before);
}

#[test]
fn a_change_made_after_planning_is_not_overwritten() {
    let home = Home::new();
    let plan = home.plan().unwrap();
    home.write(SETTINGS, r#"{"model": "x"}"#);
    let before = home.tree();

    assert!(plan.commit().unwrap_err().to_string().contains("has just changed it"));
    assert_eq!(home.tree(), before);
}

#[test]
fn the_runtimes_variable_moves_its_files() {
    let mut home = Home::new();
    home.variables.push(("CLAUDE_CONFIG_DIR", home.path("work")));
    home.write("work/.claude.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#);

    let files: Vec<_> = home.init().files.into_iter().map(|file| file.path).collect();
    let expected = ["work/weir-shell.sh", "work/.claude.json", "work/settings.json"];
    assert_eq!(files, expected.map(|name| home.path(name)));
}
