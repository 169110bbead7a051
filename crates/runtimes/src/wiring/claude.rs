//! Claude Code: a shell prefix for commands, and a hook for the other tools.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Context, Integration, OutputLimit, Wiring};
use crate::error::display;
use crate::invocation::shell_line;
use crate::record::digest;
use crate::{Error, Host, Scope};

const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
const SCRIPT: &str = "weir-shell";
/// Set by a project's wiring. Claude Code runs the hooks of every scope, so the user's stand back.
const PROJECT_FLAG: &str = "WEIR_PROJECT_HOOKS";

#[derive(Debug)]
pub(super) struct Claude;

impl Integration for Claude {
    fn folder(&self, host: &Host) -> PathBuf {
        host.folder("CLAUDE_CONFIG_DIR", ".claude")
    }

    fn output_limit(&self) -> OutputLimit {
        OutputLimit { tool: "Bash", bytes: 10_000 }
    }

    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error> {
        let layers = Layers::read(context)?;
        let mut wiring = Wiring::default();
        shell_prefix(&mut wiring, context, &layers)?;
        hooks(&mut wiring, context, &layers);

        let mut settings = wiring.file(&layers.wired);
        settings.append(&["permissions", "allow"], "Bash(weir read:*)", "allows `weir read`");
        if layers.find("/statusLine").is_none() {
            let command = shell_line(&context.command("statusline"));
            let purpose = "shows how full the context is, and scales the caps by it";
            settings.set_if_absent(
                &["statusLine"],
                json!({"type": "command", "command": command}),
                purpose,
            );
        }
        if layers.find("/sandbox").is_some() {
            settings.append(
                &["sandbox", "filesystem", "allowWrite"],
                // Two slashes mark an absolute path in every version.
                format!("/{}", context.state_dir().display()),
                "lets a sandboxed command store its output",
            );
        }
        if let Some((_, line)) = layers.find("/statusLine")
            && !line["command"].as_str().is_some_and(|command| command.contains("weir"))
        {
            wiring.note(format!(
                "Your statusline stays. The caps shrink as the context fills only if it also pipes \
                 its input to `{}`.",
                shell_line(&context.command("statusline"))
            ));
        }
        servers(&mut wiring, context)?;
        Ok(wiring)
    }
}

/// The user's own settings that apply in the wired scope.
struct Layers {
    /// The file that Weir's entries go in. A project's is the local one, since they name paths of
    /// this machine.
    wired: PathBuf,
    /// That file and those that it overrides, strongest first.
    files: Vec<(PathBuf, Value)>,
}

impl Layers {
    fn read(context: &Context<'_>) -> Result<Self, Error> {
        let mut paths = match context.scope {
            Scope::User => Vec::new(),
            Scope::Project => project_files(context.host).to_vec(),
        };
        paths.push(Claude.folder(context.host).join("settings.json"));
        let wired = paths[0].clone();
        let files = paths.into_iter().map(|path| context.settings(&path).map(|own| (path, own)));
        Ok(Self { wired, files: files.collect::<Result<_, _>>()? })
    }

    /// The value in force at a JSON pointer, and its file.
    fn find(&self, pointer: &str) -> Option<(&Path, &Value)> {
        self.files.iter().find_map(|(path, own)| Some((path.as_path(), own.pointer(pointer)?)))
    }
}

fn project_files(host: &Host) -> [PathBuf; 2] {
    ["settings.local.json", "settings.json"].map(|name| host.project.join(".claude").join(name))
}

fn shell_prefix(wiring: &mut Wiring, context: &Context<'_>, layers: &Layers) -> Result<(), Error> {
    // A project's script is kept outside it, where `git clean` cannot take the agent's shell away.
    let name = match context.scope {
        Scope::User => format!("{SCRIPT}.sh"),
        Scope::Project => {
            format!("{SCRIPT}-{}.sh", digest(context.host.project.as_os_str().as_bytes()))
        }
    };
    let path = Claude.folder(context.host).join(name);
    let Some(prefix) = path.to_str().filter(|path| !path.contains(" -")) else {
        let cause = "Claude Code cannot run a shell prefix with such a path; set CLAUDE_CONFIG_DIR \
                     to a folder whose path is UTF-8 and has no space before a hyphen";
        return Err(Error::unusable(&path, cause));
    };
    let purpose = "sends each command's output through Weir";
    wiring.file(&layers.wired).replace(&["env", PREFIX], prefix, purpose);

    let inherited = context.host.variable(PREFIX).and_then(|prefix| prefix.to_str());
    let configured = layers.files.iter().filter_map(|(_, own)| own["env"][PREFIX].as_str());
    let old = configured.chain(inherited).find(|prefix| !prefix.contains(SCRIPT));
    let script = script(context, old.filter(|old| !old.is_empty()));
    wiring.own(path, script, "is the shell prefix, and runs the plain shell if Weir is gone");
    Ok(())
}

fn script(context: &Context<'_>, old_prefix: Option<&str>) -> String {
    // Claude Code takes what follows a prefix's last ` -` for its flags.
    let chained = old_prefix.map(|prefix| match prefix.rsplit_once(" -") {
        Some((program, flags)) => format!("{} -{flags}", shell_line(&[program])),
        None => shell_line(&[prefix]),
    });
    let tool_shell = chained.as_deref().unwrap_or(r#""${SHELL:-bash}" -c"#);
    let other_shell = chained.as_deref().unwrap_or("/bin/sh -c");
    let (binary, hook) = (shell_line(&[&context.invocation.binary]), shell_line(&context.hook()));
    format!(
        r#"#!/bin/sh
# Written by `weir init claude`, and removed by its --undo.
# Claude Code passes each command line as $1. Only those of its Bash tool save their directory.
case $1 in
*'pwd -P >| '*)
    if [ -x {binary} ]; then
        exec {hook} --shell -- {tool_shell} "$1"
    fi
    exec {tool_shell} "$1"
    ;;
esac
exec {other_shell} "$1"
"#
    )
}

fn hooks(wiring: &mut Wiring, context: &Context<'_>, layers: &Layers) {
    let mut settings = wiring.file(&layers.wired);
    // A Weir that is gone, or too old to know the command, must not block the agent.
    let mut command = format!("{} || true", shell_line(&context.hook()));
    match context.scope {
        Scope::User => command.insert_str(0, &format!(r#"[ -n "${PROJECT_FLAG}" ] || "#)),
        Scope::Project => {
            settings.replace(&["env", PROJECT_FLAG], "1", "turns off Weir's user-wide hooks here");
        }
    }
    let hooks = json!([{"type": "command", "command": command}]);
    settings.append(
        &["hooks", "UserPromptSubmit"],
        json!({"hooks": hooks}),
        "aims overviews at your request",
    );
    settings.append(
        &["hooks", "PostToolUse"],
        json!({"matcher": "Grep|Glob|WebFetch|mcp__.*", "hooks": hooks}),
        "holds searches, fetches and MCP results to the budget",
    );
    if let Some((path, Value::Bool(true))) = layers.find("/disableAllHooks") {
        wiring.fault(
            format!("`disableAllHooks` in {} turns off Weir's hooks and statusline", display(path)),
            "remove that setting",
        );
    }
}

fn servers(wiring: &mut Wiring, context: &Context<'_>) -> Result<(), Error> {
    let (host, weir_mcp) = (context.host, context.command("mcp"));
    if context.scope == Scope::Project {
        let path = host.project.join(".mcp.json");
        if context.settings(&path)?["mcpServers"].as_object().is_some_and(|all| !all.is_empty()) {
            wiring.note(
                "Servers wrapped in .mcp.json name paths of this machine. Do not commit them.",
            );
        }
        wiring.file(path).wrap_servers(&["mcpServers"], weir_mcp);
        return Ok(());
    }
    let path = host.folder("CLAUDE_CONFIG_DIR", "").join(".claude.json");
    let own = context.settings(&path)?;
    let mut file = wiring.file(path);
    file.wrap_servers(&["mcpServers"], weir_mcp.clone());
    for (project, _) in own["projects"].as_object().into_iter().flatten() {
        file.wrap_servers(&["projects", project, "mcpServers"], weir_mcp.clone());
    }
    Ok(())
}
