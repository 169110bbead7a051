//! The command of a stdio MCP server in a runtime's settings.

use std::path::Path;

use serde_json::Value;

/// A shell that runs the words after it, or only those after `--` if Weir is gone. These words also
/// tell a wrapper that `weir init` wrote from one that the user did.
const LAUNCHER: [&str; 4] = [
    "/bin/sh",
    "-c",
    r#"test -x "$1" || for weir_arg do shift; test "$weir_arg" = -- && break; done; exec "$@""#,
    "weir-init",
];

/// The server's program and arguments, from `command` and `args`, or from `command` as an array.
/// A server that is reached by URL has none.
pub(crate) fn command_line(server: &Value) -> Option<Vec<Value>> {
    if server.get("type").is_some_and(|kind| kind != "stdio" && kind != "local") {
        return None;
    }
    match (server.get("command")?, server.get("args")) {
        (Value::Array(words), _) if !words.is_empty() => Some(words.clone()),
        (program @ Value::String(_), None) => Some(vec![program.clone()]),
        (program @ Value::String(_), Some(Value::Array(args))) => {
            Some([program].into_iter().chain(args).cloned().collect())
        }
        _ => None,
    }
}

/// Writes `words` in the shape that the server has. `keep_args` keeps an `args` that is empty.
pub(crate) fn set_command_line(server: &mut Value, words: &[Value], keep_args: bool) {
    let (Some(server), [program, args @ ..]) = (server.as_object_mut(), words) else { return };
    if server.get("command").is_some_and(Value::is_array) {
        server.insert("command".into(), words.into());
        return;
    }
    server.insert("command".into(), program.clone());
    if args.is_empty() && !keep_args {
        server.remove("args");
    } else {
        server.insert("args".into(), args.into());
    }
}

/// Whether a command runs `weir mcp`, directly or through a launcher or a shell. `binary` is a further
/// name that Weir may have.
pub fn runs_weir_mcp<'w>(words: impl Iterator<Item = &'w str>, binary: Option<&str>) -> bool {
    let is_weir = |word: &str| {
        Some(word) == binary || Path::new(word).file_name().is_some_and(|name| name == "weir")
    };
    let runs_weir = |words: &[&str]| words.windows(2).any(|w| is_weir(w[0]) && w[1] == "mcp");
    let words: Vec<&str> = words.collect();
    runs_weir(&words)
        || words.iter().any(|script| runs_weir(&script.split_whitespace().collect::<Vec<_>>()))
}

/// Takes out a wrapper that starts with [`LAUNCHER`], whichever server it was written for.
pub(crate) fn unwrap(server: &mut Value) {
    let words = command_line(server).unwrap_or_default();
    if words.starts_with(&LAUNCHER.map(Value::from))
        && let Some(end) = words.iter().position(|word| word == "--")
    {
        set_command_line(server, &words[end + 1..], false);
    }
}

/// What goes before the command of `server`. `weir_mcp` is `weir mcp` with its flags.
pub(crate) fn wrapper(weir_mcp: &[String], name: &str, server: &Value) -> Vec<Value> {
    let flag = if name.starts_with('-') {
        vec![format!("--name={name}")]
    } else {
        vec!["--name".into(), name.into()]
    };
    let launcher = survives_a_shell(server).then_some(LAUNCHER.map(String::from));
    let words = launcher.into_iter().flatten().chain(weir_mcp.iter().cloned());
    words.chain(flag).chain(["--".into()]).map(Value::String).collect()
}

/// Some shells drop the variables that they cannot name, such as `log.level`.
fn survives_a_shell(server: &Value) -> bool {
    let tables = ["env", "environment"].into_iter().filter_map(|key| server[key].as_object());
    tables.flatten().all(|(name, _)| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
}
