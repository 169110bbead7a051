//! Codex: a shell start-up file that runs each command under Weir.
//!
//! Its hooks are no way in. `PostToolUse` gets output that is cut already, and cannot replace it.
//! `PreToolUse` can rewrite a command, but the user's rules are written for the original.

mod config;
mod shell;

use std::path::PathBuf;

use serde_json::{Value, json};
use weir_settings::display_path;

use self::config::{Config, utf8};
use super::{Context, Integration, Wiring};
use crate::invocation::shell_line;
use crate::{Error, Host, Scope};

/// Weir cannot tell a script that prints a command's output from one that computes with it.
const INSTRUCTIONS: &str = "Weir replaces a command's long output with a page that says so and gives \
    a `weir read` command for the rest. A script gets that page too, so count, filter or parse long \
    output inside the command, not in JavaScript.";

/// What Codex keeps of a result by default, at four bytes a token.
const OUTPUT_TOKENS: u64 = 10_000;

#[derive(Debug)]
pub(super) struct Codex;

impl Integration for Codex {
    fn folder(&self, host: &Host) -> PathBuf {
        host.codex_home()
    }

    fn output_limit(&self) -> u64 {
        4 * OUTPUT_TOKENS
    }

    fn wiring(&self, context: &Context<'_>) -> Result<Wiring, Error> {
        let folder = self.folder(context.host);
        let config = Config::read(context, &folder)?;
        let mut wiring = Wiring::default();
        shell::wire(&mut wiring, context, &config, &folder)?;
        sandbox(&mut wiring, context, &config)?;
        request_hook(&mut wiring, context, &config)?;
        instructions(&mut wiring, &config);

        wiring.note("A command with a terminal (`tty: true`) is not captured.");
        let limit = config.find(&["tool_output_token_limit"]).and_then(Value::as_u64);
        if let Some(tokens @ ..OUTPUT_TOKENS) = limit {
            wiring.note(format!(
                "`tool_output_token_limit` makes Codex cut a page of more than {} bytes. Remove \
                 it, or give --policy a cap under that size.",
                4 * tokens
            ));
        }
        if config.find(&["mcp_servers"]).is_some() {
            wiring.note(
                "MCP servers are not wrapped, since Codex's scripts compute with their whole \
                 results. `weir run -- codex` holds what the scripts print to the budget.",
            );
        }
        if context.scope == Scope::Project {
            wiring.note(format!(
                "Codex reads {} only once you trust the project. It now names paths of this \
                 machine, so do not commit it.",
                display_path(&config.wired)
            ));
        }
        Ok(wiring)
    }
}

/// Opens the state directory to the sandbox. That is all that `weir read` needs, whereas a rule that
/// allowed the command would run it outside the sandbox.
fn sandbox(wiring: &mut Wiring, context: &Context<'_>, config: &Config) -> Result<(), Error> {
    let path = context.state_dir();
    let state_dir = utf8(&path)?;
    let purpose = "lets sandboxed commands store their output, and run `weir read`";
    let setting = |key| config.find(&[key]).and_then(Value::as_str);
    match setting("default_permissions") {
        None => {
            let roots = ["sandbox_workspace_write", "writable_roots"];
            config.append(wiring, &roots, state_dir, purpose);
        }
        Some(":workspace") => wiring.fault(
            "the permission profile `:workspace` cannot write to the state directory, so pages \
             have no token",
            "name a profile of your own that has `extends = \":workspace\"` in \
             `default_permissions`, and run `weir init codex` again",
        ),
        Some(built_in) if built_in.starts_with(':') => {}
        Some(profile) => {
            let keys = ["permissions", profile, "filesystem", state_dir];
            wiring.file(&config.wired).set_if_absent(&keys, "write", purpose);
        }
    }
    // The sandbox leaves out a writable root that does not exist.
    wiring.state_dir = Some(path);
    wiring.note("In a read-only sandbox, output is still capped, but a page has no token.");
    Ok(())
}

fn instructions(wiring: &mut Wiring, config: &Config) {
    let keys = ["developer_instructions"];
    match config.find(&keys).and_then(Value::as_str) {
        None => {
            let purpose = "tells the model that its scripts get pages too";
            wiring.file(&config.wired).set_if_absent(&keys, INSTRUCTIONS, purpose);
        }
        Some(own) if own.contains("weir read") => {}
        Some(_) => {
            wiring.note(format!("Your `developer_instructions` stay. Add to them: {INSTRUCTIONS}"));
        }
    }
}

fn request_hook(wiring: &mut Wiring, context: &Context<'_>, config: &Config) -> Result<(), Error> {
    // Codex warns of a folder that has hooks in both of its files.
    let hooks_json = config.wired.with_file_name("hooks.json");
    let has_hooks = context.settings(&hooks_json)?.get("hooks").is_some();
    // A Weir that is gone must not fail the user's prompt.
    let command = format!("{} || true", shell_line(&context.hook()));
    wiring
        .file(if has_hooks { &hooks_json } else { &config.wired })
        .append_request_hook("UserPromptSubmit", &json!([{"type": "command", "command": command}]));
    wiring.note(
        "Codex runs a hook only once you trust it, under /hooks. Until then, overviews are aimed \
         by the command line alone.",
    );
    Ok(())
}
