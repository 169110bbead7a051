//! Gemini CLI: a hook after each tool, and a policy rule for `weir read`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use weir_settings::display_path;

use super::{Context, Integration, Wiring};
use crate::invocation::shell_line;
use crate::record::path_digest;
use crate::{Error, Host, Runtime, Scope};

const SHELL: &str = Runtime::Gemini.shell_tool();
const USER_HOOK: &str = "weir";

/// The tools whose output may be large. File reads are left out, since an edit matches exact text.
const TOOLS: &str = "^(run_shell_command|read_background_output|grep_search|glob|list_directory|\
                     web_fetch|google_web_search|read_mcp_resource|mcp_.*|discovered_tool_.*)$";

const ALLOW_RULE: &str = r#"# Written by `weir init gemini`, and removed by its --undo.
# The priority is the lowest, so any rule of yours overrides this one.
[[rule]]
toolName = "run_shell_command"
commandPrefix = "weir read"
decision = "allow"
priority = 0
"#;

#[derive(Debug)]
pub(super) struct Gemini;

impl Integration for Gemini {
    fn folder(&self, host: &Host) -> PathBuf {
        host.gemini_home().join(".gemini")
    }

    fn output_limit(&self) -> u64 {
        40_000
    }

    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error> {
        let user_path = self.folder(context.host).join("settings.json");
        let path = match context.scope {
            Scope::User => user_path.clone(),
            Scope::Project => context.host.project.join(".gemini/settings.json"),
        };
        let (own, user) = (context.settings(&path)?, context.settings(&user_path)?);

        let mut wiring = Wiring::default();
        hooks(&mut wiring, context, &path, &[&own, &user]);
        allow_read(&mut wiring, context, &path, &own);
        wiring.file(&path).wrap_servers(&["mcpServers"], context.command("mcp"));
        if context.scope == Scope::Project {
            wiring.note(
                "Gemini CLI reads .gemini/settings.json only in a folder that you trust. Weir's \
                 entries name paths of this machine, so do not commit them.",
            );
        }
        Ok(wiring)
    }
}

/// `layers` are the settings in the wired file and those that it overrides, strongest first.
fn hooks(wiring: &mut Wiring, context: &Context<'_>, path: &Path, layers: &[&Value]) {
    let find = |pointer| layers.iter().find_map(|settings| settings.pointer(pointer));
    let lists =
        |pointer, name| layers.iter().any(|it| strings(it.pointer(pointer)).contains(&name));

    let mut hook = context.hook();
    let core = strings(find("/tools/core"));
    if lists("/tools/exclude", "read_file") || !(core.is_empty() || core.contains(&"read_file")) {
        hook.push("--as-error".into());
        wiring.note("Your settings turn off `read_file`, so the model gets each page as an error.");
    }
    // Gemini CLI takes most exit codes for an order to block the result.
    let binary = shell_line(&[&context.invocation.binary]);
    let command = format!("[ -x {binary} ] && {} || true", shell_line(&hook));
    let name = if context.scope == Scope::User { USER_HOOK } else { "weir-project" };
    let hooks = json!([{"name": name, "type": "command", "command": command}]);

    let mut file = wiring.file(path);
    file.append_request_hook("BeforeAgent", &hooks);
    file.append(
        &["hooks", "AfterTool"],
        json!({"matcher": TOOLS, "hooks": hooks}),
        "holds commands, searches, fetches and MCP results to the budget",
    );
    if context.scope == Scope::Project {
        file.append(
            &["hooksConfig", "disabled"],
            USER_HOOK,
            "turns off Weir's user-wide hooks here",
        );
    }

    if find("/hooksConfig/enabled") == Some(&Value::Bool(false)) {
        let problem = format!("`hooksConfig.enabled` is false for {}", display_path(path));
        wiring.fault(problem, "remove that setting");
    }
    if lists("/hooksConfig/disabled", name) {
        let problem =
            format!("`hooksConfig.disabled` turns off Weir's hooks in {}", display_path(path));
        wiring.fault(problem, format!("take `{name}` out of that list"));
    }
}

/// A first shell entry in `tools.allowed` would deny every other command, so the rule goes in a policy
/// file. Gemini CLI reads those only from the user's folder.
fn allow_read(wiring: &mut Wiring, context: &Context<'_>, path: &Path, own: &Value) {
    let name = match context.scope {
        Scope::User => "weir.toml".to_owned(),
        Scope::Project => {
            format!("weir-{}.toml", path_digest(&context.host.project))
        }
    };
    let rule = Gemini.folder(context.host).join("policies").join(name);
    wiring.own(rule, ALLOW_RULE.into(), "allows `weir read`");

    // A list that names commands denies all others, and outranks that rule.
    let names_command = |entry: &&str| {
        entry.split_once('(').is_some_and(|(tool, _)| tool == SHELL || tool == "ShellTool")
    };
    for list in ["allowed", "core"] {
        if strings(own["tools"].get(list)).iter().any(names_command) {
            let entry = format!("{SHELL}(weir read)");
            wiring.file(path).append(&["tools", list], entry, "allows `weir read`");
        }
    }
}

fn strings(list: Option<&Value>) -> Vec<&str> {
    list.and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str).collect()
}
