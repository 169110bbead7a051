//! The start-up file with which Codex's shell starts itself again under Weir.
//!
//! Codex has applied the user's rules and entered its sandbox by the time that the file is read.

use std::path::Path;

use serde_json::Value;

use super::config::{Config, utf8};
use crate::invocation::shell_line;
use crate::record::path_digest;
use crate::wiring::{Context, Wiring};
use crate::{Error, Scope};

const ENVIRONMENT: &str = "shell_environment_policy";
/// The file that zsh reads first. Bash is given the same one.
const SCRIPT: &str = ".zshenv";
/// The name holds the script's, so that `ZDOTDIR` is known for Weir's even without a record.
const SCRIPT_FOLDER: &str = "weir.zshenv.d";

pub(super) fn wire(
    wiring: &mut Wiring,
    context: &Context<'_>,
    config: &Config,
    codex_home: &Path,
) -> Result<(), Error> {
    // Commands that a rule allows read the script outside the sandbox, so it is never in a project.
    let folder = codex_home.join(match context.scope {
        Scope::User => SCRIPT_FOLDER.to_owned(),
        Scope::Project => {
            format!("{SCRIPT_FOLDER}-{}", path_digest(&context.host.project))
        }
    });
    let (path, state_dir) = (folder.join(SCRIPT), context.state_dir());
    let bash_env = escape_expansions(utf8(&path)?);
    let variables = [
        ("BASH_ENV", bash_env.as_str(), "sends the output of bash's commands through Weir"),
        ("ZDOTDIR", utf8(&folder)?, "sends the output of zsh's commands through Weir"),
        // The sandbox forbids `getpeername`. A first-level bash concludes that it serves a remote
        // login, and reads ~/.bashrc in place of BASH_ENV.
        ("SHLVL", "1", "makes bash read BASH_ENV in the sandbox"),
        ("WEIR_STATE_DIR", utf8(&state_dir)?, "tells `weir read` where results are stored"),
    ];
    // Codex applies a list of the only variables to include to those that it sets, too.
    let (only, filters) = ([ENVIRONMENT, "include_only"], config.find(&[ENVIRONMENT, "filters"]));
    let mut filters = filters.and_then(Value::as_object).into_iter().flatten();
    let has_include_filter = filters.any(|(_, action)| action == "include");
    for (name, value, purpose) in variables {
        wiring.file(&config.wired).replace(&[ENVIRONMENT, "set", name], value, purpose);
        let purpose = format!("lets {name} through");
        if !config.list(&only).is_empty() {
            config.append(wiring, &only, name, &purpose);
        } else if has_include_filter {
            wiring.file(&config.wired).replace(
                &[ENVIRONMENT, "filters", name],
                "include",
                &purpose,
            );
        }
    }
    let purpose = "runs Codex's shell under Weir, and leaves the plain shell if Weir is gone";
    wiring.own(path, script(context, config), purpose);
    Ok(())
}

fn script(context: &Context<'_>, config: &Config) -> String {
    let [bash_env, zdotdir] = ["BASH_ENV", "ZDOTDIR"].map(|name| {
        let configured = config.find(&[ENVIRONMENT, "set", name]).and_then(Value::as_str);
        let inherited = context.host.variable(name).and_then(|value| value.to_str());
        match configured.into_iter().chain(inherited).find(|old| !old.contains(SCRIPT_FOLDER)) {
            Some(old) => format!("export {name}={}", shell_line(&[old])),
            None => format!("unset {name}"),
        }
    });
    let (binary, hook) = (shell_line(&[&context.invocation.binary]), shell_line(&context.hook()));
    format!(
        r#"# Written by `weir init codex`, and removed by its --undo. Both bash and zsh read this file.

# Shells that start from here on get your own start-up files.
{bash_env}
{zdotdir}

# Codex's own shell leads a process group, or is the child of its sandbox's first process.
if [ -x {binary} ] && [ $# = 0 ] && [ ! -t 1 ] && [ ! -f /dev/stdout ] &&
    {{ [ "$PPID" = 1 ] || kill -0 -- "-$$" 2>/dev/null; }}; then
    if [ -n "${{ZSH_EXECUTION_STRING-}}" ]; then
        [[ -o login ]] && set -- -lc || set -- -c
        exec {hook} -- "$ZSH_ARGZERO" "$1" "$ZSH_EXECUTION_STRING"
    elif [ -n "${{BASH_EXECUTION_STRING-}}" ] && [ "$0" = "$BASH" ]; then
        shopt -q login_shell && set -- -lc || set -- -c
        exec {hook} -- "$BASH" "$1" "$BASH_EXECUTION_STRING"
    fi
fi

if [ -n "${{ZSH_VERSION-}}" ]; then
    [ ! -r "${{ZDOTDIR:-$HOME}}/.zshenv" ] || . "${{ZDOTDIR:-$HOME}}/.zshenv"
else
    [ ! -r "${{BASH_ENV-}}" ] || . "$BASH_ENV"
fi
"#
    )
}

/// Bash expands the value of `BASH_ENV` as it would text in double quotes.
fn escape_expansions(path: &str) -> String {
    ['\\', '$', '`', '"'].iter().fold(path.into(), |path, &it| path.replace(it, &format!("\\{it}")))
}
