//! The shell prefix: a program to which Claude Code hands each command line of its Bash tool, its
//! hooks and its stdio MCP servers.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use serde_json::Value;

use super::Layers;
use crate::invocation::shell_line;
use crate::record::path_digest;
use crate::wiring::{Context, Wiring};
use crate::{Error, Scope, disk};

const VARIABLE: &str = "CLAUDE_CODE_SHELL_PREFIX";
pub(super) const POINTER: &str = "/env/CLAUDE_CODE_SHELL_PREFIX";
const SCRIPT: &str = "weir-shell";
/// Starts the line on which a script names the prefix that it chains, as a JSON string.
const CHAINS: &str = "# It chains the prefix ";
/// Claude Code takes what follows the last of these in a prefix for its flags.
const FLAGS: &str = " -";

pub(super) fn wire(
    wiring: &mut Wiring,
    context: &Context<'_>,
    layers: &Layers,
    folder: &Path,
) -> Result<(), Error> {
    // A project's script is kept outside it, where `git clean` cannot take the agent's shell away.
    let path = folder.join(match context.scope {
        Scope::User => format!("{SCRIPT}.sh"),
        Scope::Project => {
            format!("{SCRIPT}-{}.sh", path_digest(&context.host.project))
        }
    });
    let Some(prefix) = path.to_str().filter(|path| !path.contains(FLAGS)) else {
        let cause = "Claude Code cannot run a shell prefix with such a path; set CLAUDE_CONFIG_DIR \
                     to a folder whose path is UTF-8 and has no space before a hyphen";
        return Err(Error::unusable(&path, cause));
    };
    let purpose = "sends each command's output through Weir";
    wiring.file(layers.wired()).replace(&["env", VARIABLE], prefix, purpose);
    let script = script(context, own_prefix(context, layers)?.as_deref());
    wiring.own(path, script, "is the shell prefix, and runs the plain shell if Weir is gone");
    Ok(())
}

/// The prefix that the user had, in the settings or the environment. Where that is one of Weir's
/// scripts, as it is inside a wired session, the user's is the one that the script chains.
fn own_prefix(context: &Context<'_>, layers: &Layers) -> Result<Option<String>, Error> {
    let configured = layers.find(POINTER).and_then(|(_, own)| own.as_str());
    let prefix = configured.or_else(|| context.host.variable(VARIABLE)?.to_str());
    let Some(prefix) = prefix.filter(|prefix| !prefix.is_empty()) else { return Ok(None) };
    if !is_weirs(prefix) {
        return Ok(Some(prefix.to_owned()));
    }
    let script = disk::read(Path::new(prefix))?.unwrap_or_default();
    Ok(script.lines().find_map(|line| serde_json::from_str(line.strip_prefix(CHAINS)?).ok()))
}

pub(super) fn is_weirs(prefix: &str) -> bool {
    Path::new(prefix).file_name().is_some_and(|name| name.as_bytes().starts_with(SCRIPT.as_bytes()))
}

fn script(context: &Context<'_>, own_prefix: Option<&str>) -> String {
    let chains = own_prefix.map(|own| format!("{CHAINS}{}\n", Value::from(own)));
    let chains = chains.unwrap_or_default();
    let chained = own_prefix.map(|prefix| match prefix.rsplit_once(FLAGS) {
        Some((program, flags)) => format!("{}{FLAGS}{flags}", shell_line(&[program])),
        None => shell_line(&[prefix]),
    });
    // For its Bash tool, Claude Code sets SHELL to the bash or zsh that it chose. It runs hooks in sh.
    let tool_shell = chained.as_deref().unwrap_or(r#""${SHELL:-bash}" -c"#);
    let other_shell = chained.as_deref().unwrap_or("/bin/sh -c");
    let (binary, hook) = (shell_line(&[&context.invocation.binary]), shell_line(&context.hook()));
    format!(
        r#"#!/bin/sh
# Written by `weir init claude`, and removed by its --undo.
{chains}# Claude Code passes each command line as $1. Only those of its Bash tool save their directory.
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
