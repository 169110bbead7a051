//! Wrapping stdio MCP servers.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use weir_runtimes::Scope;

use crate::home::Home;

/// Starts a server as a runtime would, and returns what it prints.
fn start(server: &Value) -> String {
    let text = |word: &Value| word.as_str().unwrap().to_owned();
    let variables = server["env"].as_object().into_iter().flatten();
    let output = Command::new(text(&server["command"]))
        .args(server["args"].as_array().unwrap().iter().map(text))
        .envs(variables.map(|(name, value)| (name, text(value))))
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn only_stdio_servers_that_are_not_wrapped_yet_are_wrapped() {
    let mut home = Home::new();
    home.invocation.binary = "/opt/weir".into();
    home.invocation.state_dir = Some("/state".into());
    let mut settings = json!({
        "mcpServers": {
            "files": {"command": "npx", "args": ["--", "a b"], "env": {"K": "v"}},
            "remote": {"type": "http", "url": "http://127.0.0.1:1"},
            "by hand": {"command": "weir", "args": ["mcp", "--", "x"]},
            "in a shell": {"command": "sh", "args": ["-c", "cd x && weir mcp -- x"]},
        },
        "projects": {"/a.b": {"mcpServers": {"-x": {"type": "stdio", "command": "x"}}}},
    });
    home.write(".claude.json", settings.to_string());
    let before = home.tree();

    home.init();
    let wired = home.json(".claude.json");
    let script = wired["mcpServers"]["files"]["args"][1].as_str().unwrap();
    let weir_mcp = ["/opt/weir", "mcp", "--policy", "builtin:claude", "--state-dir", "/state"];
    let flags = [&["-c", script, "weir-init"][..], &weir_mcp].concat();
    let files = &mut settings["mcpServers"]["files"];
    files["command"] = "/bin/sh".into();
    files["args"] = [&flags[..], &["--name", "files", "--", "npx", "--", "a b"]].concat().into();
    let local = &mut settings["projects"]["/a.b"]["mcpServers"]["-x"];
    local["command"] = "/bin/sh".into();
    local["args"] = [&flags[..], &["--name=-x", "--", "x"]].concat().into();
    assert_eq!(home.json(".claude.json"), settings);

    home.undo();
    assert_eq!(home.tree(), before);
}

#[test]
fn a_new_server_is_wrapped_and_changed_arguments_outlive_undoing() {
    const FILE: &str = "project/.mcp.json";
    let mut home = Home::new();
    home.scope = Scope::Project;
    home.write(FILE, r#"{"mcpServers": {"a": {"command": "a"}, "gone": {"command": "g"}}}"#);
    home.init();
    home.edit(FILE, |settings| {
        let servers = &mut settings["mcpServers"];
        servers["a"]["args"].as_array_mut().unwrap().push("-v".into());
        servers["b"] = json!({"command": "b", "args": []});
        servers.as_object_mut().unwrap().remove("gone");
    });

    let plan = home.init();
    let keys: Vec<_> = plan.files[0].steps.iter().map(|step| step.key.as_deref()).collect();
    assert_eq!(keys, [Some("mcpServers.b")]);
    home.undo();
    let servers = json!({"a": {"command": "a", "args": ["-v"]}, "b": {"command": "b", "args": []}});
    assert_eq!(home.json(FILE)["mcpServers"], servers);
}

#[test]
fn a_wrapped_server_starts_by_itself_once_weir_is_gone() {
    let home = Home::new();
    let server = json!({"command": "printf", "args": ["%s|", "--", "a $b", ""]});
    home.write(".claude.json", json!({"mcpServers": {"--": server}}).to_string());
    home.init();
    let server = &home.json(".claude.json")["mcpServers"]["--"];

    let behind_weir = "weir|mcp|--policy|builtin:claude|--name=--|--|printf|%s||--|a $b||";
    assert_eq!(start(server), behind_weir);
    fs::remove_file(home.path("bin/weir")).unwrap();
    assert_eq!(start(server), "--|a $b||");
}

#[test]
fn a_variable_that_a_shell_would_drop_is_passed_on() {
    let mut home = Home::new();
    home.invocation.binary = "/opt/weir".into();
    let server = json!({"command": "x", "env": {"log.level": "debug"}});
    home.write(".claude.json", json!({"mcpServers": {"a": server}}).to_string());
    home.init();
    assert_eq!(home.json(".claude.json")["mcpServers"]["a"]["command"], "/opt/weir");
}

#[test]
fn a_renamed_server_follows_the_binary_and_is_unwrapped() {
    let mut home = Home::new();
    home.write(".claude.json", r#"{"mcpServers": {"a": {"command": "x"}}}"#);
    home.init();
    let rename = |home: &Home, from: &str, to: &str| {
        home.edit(".claude.json", |settings| {
            settings["mcpServers"] = json!({to: settings["mcpServers"][from]});
        });
    };

    rename(&home, "a", "b");
    home.write_script("moved/weir", r#"printf '%s|' moved "$@""#);
    home.invocation.binary = home.path("moved/weir").to_str().unwrap().into();
    home.init();
    let started = start(&home.json(".claude.json")["mcpServers"]["b"]);
    assert_eq!(started, "moved|mcp|--policy|builtin:claude|--name|b|--|x|");

    rename(&home, "b", "c");
    home.undo();
    assert_eq!(home.json(".claude.json"), json!({"mcpServers": {"c": {"command": "x"}}}));
}

#[test]
fn undoing_without_a_record_unwraps_servers_and_names_the_file_with_leftovers() {
    let mut home = Home::new();
    home.scope = Scope::Project;
    let settings = json!({"mcpServers": {"a": {"command": "x", "args": ["--", "y"]}}});
    home.write("project/.mcp.json", settings.to_string());
    home.init();
    fs::remove_dir_all(home.path(".local/share/weir-init")).unwrap();

    let plan = home.with(|target| target.unwire(&home.invocation)).unwrap();
    plan.commit().unwrap();
    assert_eq!(home.json("project/.mcp.json"), settings);
    let [note] = &plan.notes[..] else { panic!("{:?}", plan.notes) };
    assert!(note.contains("settings.local.json still names Weir"), "{note}");
}
