//! OpenCode: a plugin, which gets each tool's output, and a start-up file for the shell.

use std::path::PathBuf;

use serde_json::Value;

use super::{Context, Integration, Wiring};
use crate::invocation::shell_line;
use crate::locations::opencode_files;
use crate::{Error, Host, Scope};

const PLUGIN: &str = include_str!("opencode-plugin.mts");

/// The command in [`PLUGIN`], which stands for the real one.
const PLACEHOLDER: &str = r#"["weir", "hook", "opencode"]"#;

#[derive(Debug)]
pub(super) struct OpenCode;

impl Integration for OpenCode {
    fn folder(&self, host: &Host) -> PathBuf {
        host.path_variable("OPENCODE_CONFIG_DIR").unwrap_or_else(|| host.opencode_global_folder())
    }

    fn output_limit(&self) -> u64 {
        51_200
    }

    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error> {
        let host = context.host;
        let (folder, outer) = match context.scope {
            Scope::User => (self.folder(host), host.opencode_global_folder()),
            Scope::Project => (host.project.join(".opencode"), host.project.clone()),
        };
        let mut wiring = Wiring::default();
        wiring.own(folder.join("weir/.zshenv"), start_up(context), "runs bash or zsh under Weir");
        wiring.own(
            folder.join("plugin/weir.ts"),
            PLUGIN.replacen(PLACEHOLDER, &Value::from(context.hook()).to_string(), 1),
            "holds each tool's output to the budget, and allows `weir read`",
        );

        // OpenCode merges all of these, so a server may be in any of them.
        let mut paths: Vec<_> =
            [&outer, &folder].iter().flat_map(|it| opencode_files(it)).collect();
        match context.scope {
            Scope::User => {
                paths.push(outer.join("config.json"));
                paths.extend(host.path_variable("OPENCODE_CONFIG"));
            }
            Scope::Project => wiring.note(
                "The plugin and any wrapped servers name paths of this machine. Do not commit them.",
            ),
        }
        for path in paths {
            wiring.file(path).wrap_servers(&["mcp"], context.command("mcp"));
        }
        Ok(wiring)
    }
}

/// OpenCode drops what it has not read of a command's output when the command ends, so even the file
/// that it saves may lack the end. Weir therefore reads the output first. OpenCode has applied the
/// user's rules by the time that the shell reads this.
fn start_up(context: &Context<'_>) -> String {
    let hook = shell_line(&context.hook());
    format!(
        r#"# Written by `weir init opencode`, and removed by its --undo.
# Weir's plugin has bash or zsh read this file, which starts that shell again with your own settings.
set -- "$WEIR_PLUGIN_SESSION"
if [ -n "${{WEIR_PLUGIN_BASH_ENV-}}" ]; then BASH_ENV=$WEIR_PLUGIN_BASH_ENV; else unset BASH_ENV; fi
if [ -n "${{WEIR_PLUGIN_ZDOTDIR-}}" ]; then ZDOTDIR=$WEIR_PLUGIN_ZDOTDIR; else unset ZDOTDIR; fi
unset WEIR_PLUGIN_SESSION WEIR_PLUGIN_BASH_ENV WEIR_PLUGIN_ZDOTDIR
if [ -n "${{ZSH_VERSION-}}" ]; then
    exec {hook} --session "$1" -- "$ZSH_ARGZERO" -c "$ZSH_EXECUTION_STRING"
fi
exec {hook} --session "$1" -- "$BASH" -c "$BASH_EXECUTION_STRING"
"#
    )
}
