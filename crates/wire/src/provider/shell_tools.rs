//! Which of a request's tools are shells, and so can run `weir read`.
//!
//! A tool that is wrongly taken for a shell leaves its model with no way on, and nobody is told. A shell
//! that is missed gets the operator a warning. So a tool in doubt is no shell.

use weir_json::Span;

use super::tools;
use crate::fields::text;

const SHELLS: [&str; 6] = ["bash", "powershell", "pwsh", "sh", "shell", "zsh"];
const COMMANDS: [&str; 3] = ["cmd", "command", "commands"];

/// Words that name a shell in some tools, and something else in others.
const AMBIGUOUS: [&str; 2] = ["exec", "terminal"];

const VERBS: [&str; 4] = ["execute", "launch", "run", "start"];
const FILLERS: [&str; 9] =
    ["executor", "in", "line", "local", "power", "process", "script", "system", "tool"];

/// Where each dialect has a function's JSON Schema.
const SCHEMAS: [&str; 6] = [
    "/parameters",
    "/input_schema",
    "/inputSchema/json",
    "/inputSchema",
    "/parametersJsonSchema",
    "/parameters_json_schema",
];

/// Whether a tool runs commands where the agent is. Only a provider's own shell says so by its type.
pub(super) fn is_shell(definition: Span<'_>) -> bool {
    match &*text(definition, "type").unwrap_or_default() {
        // Any other environment is a container at the provider's.
        "shell" => definition.pointer("/environment/type").is_none_or(|kind| kind.is("local")),
        "local_shell" => true,
        _ => tools::name(definition).is_some_and(|name| is_shell_function(&name, definition)),
    }
}

/// Whether `name` says "shell" and nothing else. Codex's `exec` runs a script that can call its shell.
pub(super) fn is_shell_name(name: &str) -> bool {
    let words = words(name);
    has_no_other_subject(&words) && has_any(&words, &[&SHELLS, &COMMANDS, &AMBIGUOUS])
}

fn is_shell_function(name: &str, definition: Span<'_>) -> bool {
    let properties = SCHEMAS.iter().find_map(|path| definition.pointer(path)?.get("properties"));
    let mut parameters = properties.into_iter().flat_map(Span::members).peekable();
    if parameters.peek().is_none() {
        return is_shell_name(name);
    }
    let command = parameters.find(|parameter| {
        let words = words(&parameter.name);
        has_no_other_subject(&words) && has_any(&words, &[&COMMANDS])
    });
    let words = words(name);
    let (names_shell, is_plain) = (has_any(&words, &[&SHELLS]), has_no_other_subject(&words));
    match command {
        // A choice among fixed commands cannot be `weir read`.
        Some(command) if command.value.get("enum").is_some() => false,
        Some(_) => names_shell || (is_plain && has_any(&words, &[&COMMANDS, &AMBIGUOUS, &VERBS])),
        None => names_shell && is_plain,
    }
}

fn has_any(words: &[String], lists: &[&[&str]]) -> bool {
    words.iter().any(|word| is_among(word, lists))
}

/// False for a name such as `run_git_command`, which says what kind of command it takes.
fn has_no_other_subject(words: &[String]) -> bool {
    words.iter().all(|word| is_among(word, &[&SHELLS, &COMMANDS, &AMBIGUOUS, &VERBS, &FILLERS]))
}

fn is_among(word: &str, lists: &[&[&str]]) -> bool {
    lists.iter().any(|list| list.contains(&word))
}

/// The words of a name after any runtime's prefix, in lower case.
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

    /// A function that is written as `NAME` or as `NAME:PARAMETER`.
    fn function(written: &str) -> Value {
        match written.split_once(':') {
            Some((name, key)) => json!({"name": name, "parameters": {"properties": {key: {}}}}),
            None => json!({"name": written}),
        }
    }

    #[test]
    fn agents_shells_are_known() {
        let shells = "Bash:command PowerShell:command bash exec exec_command:cmd shell:command \
                      shell_command:command run_shell_command:command run_command:CommandLine \
                      run_terminal_cmd:command run_in_terminal:command execute_bash:command \
                      terminal:commands execute:command launch-process:command container.exec \
                      mcp__box__runCommand:command run_bash_script:script persistent_bash:cmd";
        for shell in shells.split(' ') {
            assert!(is_shell(&function(shell)), "{shell}");
        }
    }

    #[test]
    fn a_tool_that_only_sounds_like_a_shell_is_none() {
        let others = "t run execute execute_sql get_terminal BashOutput:bash_id KillShell:shell_id \
                      SlashCommand:command code_execution mcp__shell__list_files redis:command \
                      run_git_command:command execute_sql:command run_kubectl:cmd exec:code \
                      terminal:airport run_command:device run_script:script start:command_id";
        for other in others.split(' ') {
            assert!(!is_shell(&function(other)), "{other}");
        }
        let choice = json!({"properties": {"command": {"enum": ["open", "close"]}}});
        assert!(!is_shell(&json!({"name": "run_command", "input_schema": choice})));
    }

    #[test]
    fn a_providers_own_shell_is_known_by_its_type() {
        for (tool, expected) in [
            (json!({"type": "local_shell"}), true),
            (json!({"type": "shell"}), true),
            (json!({"type": "shell", "environment": {"type": "local"}}), true),
            (json!({"type": "shell", "environment": {"type": "container_auto"}}), false),
            (json!({"type": "code_interpreter"}), false),
        ] {
            assert_eq!(is_shell(&tool), expected, "{tool}");
        }
    }
}
