//! The tools that a request offers, and which of them can reach the rest of a cut result.

use std::borrow::Cow;

use weir_json::Span;

use crate::fields::{either, text};

const SHELLS: [&str; 7] = ["bash", "powershell", "pwsh", "sh", "shell", "terminal", "zsh"];
const COMMANDS: [&str; 3] = ["cmd", "command", "commands"];
const VERBS: [&str; 5] = ["exec", "execute", "launch", "run", "start"];
const FILLERS: [&str; 7] = ["executor", "in", "local", "power", "process", "system", "tool"];

/// Where each dialect has a function's JSON Schema.
const SCHEMAS: [&str; 6] = [
    "/parameters",
    "/input_schema",
    "/inputSchema/json",
    "/inputSchema",
    "/parametersJsonSchema",
    "/parameters_json_schema",
];

/// A runtime's web search is a side call whose one tool the provider runs. Gateways take any
/// provider's name for that tool in any dialect.
pub(super) fn is_hosted(tool: Span<'_>) -> bool {
    let kind = text(tool, "type").unwrap_or_default();
    kind.starts_with("web_search")
        || kind.starts_with("web_fetch")
        || matches!(&*kind, "google_search" | "url_context")
        || ["googleSearch", "urlContext"].iter().any(|key| tool.get(key).is_some())
}

/// Adds the definition of `tool`, or of each tool in it if it is a group.
pub(super) fn collect<'a>(tool: Span<'a>, definitions: &mut Vec<Span<'a>>) {
    let declarations = || either(tool, "functionDeclarations", "function_declarations");
    if let Some(group) = tool.get("tools").or_else(declarations) {
        return group.elements().for_each(|tool| collect(tool, definitions));
    }
    definitions.push(tool.get("function").or_else(|| tool.get("custom")).unwrap_or(tool));
}

pub(super) fn name(definition: Span<'_>) -> Option<Cow<'_, str>> {
    text(definition, "name")
}

/// Whether a tool runs commands where the agent is. Only a provider's own shell says so by its type.
pub(super) fn is_shell(definition: Span<'_>) -> bool {
    match &*text(definition, "type").unwrap_or_default() {
        // Any other environment is a container at the provider's.
        "shell" => definition.pointer("/environment/type").is_none_or(|kind| kind.is("local")),
        "local_shell" => true,
        _ => name(definition).is_some_and(|name| {
            let runs = |word: &String| SHELLS.contains(&&**word) || VERBS.contains(&&**word);
            is_shell_name(&name) || (words(&name).iter().any(runs) && takes_command(definition))
        }),
    }
}

/// Whether `name` says "shell" and nothing else. Codex's `exec` runs a script that can call its shell.
pub(super) fn is_shell_name(name: &str) -> bool {
    let words = words(name);
    let is_noun = |word: &str| SHELLS.contains(&word) || COMMANDS.contains(&word) || word == "exec";
    let is_known = |word: &str| is_noun(word) || VERBS.contains(&word) || FILLERS.contains(&word);
    words.iter().any(|word| is_noun(word)) && words.iter().all(|word| is_known(word))
}

/// Whether the tool has a parameter for a command, which is not a choice among fixed ones.
fn takes_command(definition: Span<'_>) -> bool {
    let properties = SCHEMAS.iter().find_map(|path| definition.pointer(path)?.get("properties"));
    let command = COMMANDS.iter().find_map(|name| properties?.get(name));
    command.is_some_and(|command| command.get("enum").is_none())
}

/// The words of a tool's name after any runtime's prefix, in lower case.
fn words(name: &str) -> Vec<String> {
    let own = name.rsplit("__").next().unwrap_or(name);
    let own = own.rsplit(['.', '/']).next().unwrap_or(own);
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for letter in own.chars() {
        if follows_lower && letter.is_ascii_uppercase() {
            spaced.push('_');
        }
        follows_lower = letter.is_ascii_lowercase();
        spaced.push(letter.to_ascii_lowercase());
    }
    spaced.split(['_', '-', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};
    use weir_json::Document;

    fn is_shell(tool: &Value) -> bool {
        super::is_shell(Document::parse(tool.to_string().as_bytes()).unwrap().root())
    }

    #[test]
    fn a_shell_is_known_by_a_name_that_says_nothing_else() {
        let shells = "Bash PowerShell shell exec exec_command shell_command run_shell_command \
                      run_terminal_cmd run_in_terminal execute_bash terminal container.exec \
                      mcp__box__runCommand";
        for name in shells.split(' ') {
            assert!(is_shell(&json!({"name": name})), "{name}");
        }
        let others = "t run execute execute_sql get_terminal BashOutput KillShell SlashCommand \
                      code_execution mcp__shell__list_files";
        for name in others.split(' ') {
            assert!(!is_shell(&json!({"name": name})), "{name}");
        }
    }

    #[test]
    fn a_shell_is_known_by_its_type_or_by_running_a_free_command() {
        let taking = |name, command| json!({"name": name, "parameters": {"properties": {"command": command}}});
        for (tool, expected) in [
            (json!({"type": "local_shell"}), true),
            (json!({"type": "shell"}), true),
            (json!({"type": "shell", "environment": {"type": "local"}}), true),
            (json!({"type": "shell", "environment": {"type": "container_auto"}}), false),
            (json!({"type": "code_interpreter"}), false),
            (taking("execute", json!({})), true),
            (taking("desktop_start_process", json!({})), true),
            (taking("run_job", json!({"enum": ["start", "stop"]})), false),
            (taking("redis", json!({})), false),
        ] {
            assert_eq!(is_shell(&tool), expected, "{tool}");
        }
    }
}
