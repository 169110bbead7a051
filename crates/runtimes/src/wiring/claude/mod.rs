//! Claude Code: a shell prefix for commands, and a hook for the other tools.

mod layers;
mod prefix;

use std::path::PathBuf;

use serde_json::json;

use self::layers::Layers;
use super::{Context, Integration, Wiring};
use crate::invocation::shell_line;
use crate::{Error, Host, Scope};

/// Set by a project's wiring. Claude Code runs the hooks of every scope, so the user's stand back.
const PROJECT_FLAG: &str = "WEIR_PROJECT_HOOKS";

#[derive(Debug)]
pub(super) struct Claude;

impl Integration for Claude {
    fn folder(&self, host: &Host) -> PathBuf {
        host.claude_folder()
    }

    fn output_limit(&self) -> u64 {
        10_000
    }

    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error> {
        let folder = self.folder(context.host);
        let layers = Layers::read(context, &folder)?;
        let mut wiring = Wiring::default();
        prefix::wire(&mut wiring, context, &layers, &folder)?;
        hooks(&mut wiring, context, &layers);
        permissions(&mut wiring, context, &layers);
        statusline(&mut wiring, context, &layers);
        servers(&mut wiring, context)?;
        layers.find_faults(&mut wiring, context)?;
        Ok(wiring)
    }
}

fn hooks(wiring: &mut Wiring, context: &Context<'_>, layers: &Layers) {
    let mut settings = wiring.file(layers.wired());
    // A Weir that is gone, or too old to know the command, must not block the agent.
    let mut command = format!("{} || true", shell_line(&context.hook()));
    match context.scope {
        Scope::User => command.insert_str(0, &format!(r#"[ -n "${PROJECT_FLAG}" ] || "#)),
        Scope::Project => {
            settings.replace(&["env", PROJECT_FLAG], "1", "turns off Weir's user-wide hooks here");
        }
    }
    let hooks = json!([{"type": "command", "command": command}]);
    settings.append_request_hook("UserPromptSubmit", &hooks);
    settings.append(
        &["hooks", "PostToolUse"],
        json!({"matcher": "Grep|Glob|WebFetch|mcp__.*", "hooks": hooks}),
        "holds searches, fetches and MCP results to the budget",
    );
}

fn permissions(wiring: &mut Wiring, context: &Context<'_>, layers: &Layers) {
    let mut settings = wiring.file(layers.wired());
    settings.append(&["permissions", "allow"], "Bash(weir read:*)", "allows `weir read`");
    // Any project may turn the sandbox on later, and the entry does nothing while it is off.
    settings.append(
        &["sandbox", "filesystem", "allowWrite"],
        context.state_dir().to_string_lossy(),
        "lets Weir store output when the sandbox is on",
    );
}

fn statusline(wiring: &mut Wiring, context: &Context<'_>, layers: &Layers) {
    let command = shell_line(&context.command("statusline"));
    match layers.find("/statusLine") {
        None => wiring.file(layers.wired()).set_if_absent(
            &["statusLine"],
            json!({"type": "command", "command": command}),
            "shows how full the context is, and scales the caps by it",
        ),
        Some((_, line)) if line["command"].as_str().is_some_and(|own| own.contains("weir")) => {}
        Some(_) => wiring.note(format!(
            "Your statusline stays. The caps shrink as the context fills only if it also pipes its \
             input to `{command}`."
        )),
    }
}

fn servers(wiring: &mut Wiring, context: &Context<'_>) -> Result<(), Error> {
    let (host, weir_mcp) = (context.host, context.command("mcp"));
    let path = match context.scope {
        Scope::User => host.claude_state_file(),
        Scope::Project => host.project.join(".mcp.json"),
    };
    let own = context.settings(&path)?;
    let mut file = wiring.file(path);
    file.wrap_servers(&["mcpServers"], weir_mcp.clone());
    for (project, _) in own["projects"].as_object().into_iter().flatten() {
        file.wrap_servers(&["projects", project, "mcpServers"], weir_mcp.clone());
    }
    let mut servers = own["mcpServers"].as_object().into_iter().flatten();
    if context.scope == Scope::Project && servers.any(|(_, server)| !server["command"].is_null()) {
        wiring.note("The servers in .mcp.json name paths of this machine, so do not commit that.");
    }
    Ok(())
}
