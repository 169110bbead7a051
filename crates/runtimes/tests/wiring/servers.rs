//! Wrapping stdio MCP servers.

use serde_json::json;
use weir_runtimes::Scope;

use crate::home::Home;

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
    let flags = ["mcp", "--policy", "builtin:claude", "--state-dir", "/state"];
    let files = &mut settings["mcpServers"]["files"];
    files["command"] = "/opt/weir".into();
    files["args"] = [&flags[..], &["--name", "files", "--", "npx", "--", "a b"]].concat().into();
    let local = &mut settings["projects"]["/a.b"]["mcpServers"]["-x"];
    local["command"] = "/opt/weir".into();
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
