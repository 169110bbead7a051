//! Claude Code's hooks, and the shell prefix that its Bash tool runs every command through.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use crate::exit::Failure;
use crate::filter::ToolCall;
use crate::output::print;
use crate::settings::CommonArgs;
use crate::subprocess;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Run a command of the Bash tool, and read no event
    #[arg(long, requires = "command")]
    shell: bool,
    /// The shell and its arguments, the last of which is Claude Code's script
    #[arg(last = true, requires = "shell")]
    command: Vec<OsString>,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    UserPromptSubmit {
        session_id: String,
        prompt: String,
    },
    PostToolUse {
        session_id: String,
        tool_name: String,
        tool_input: Value,
        tool_response: Value,
    },
    #[serde(other)]
    Other,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: &Args) -> Result<ExitCode, Failure> {
    if args.shell {
        return run_shell(io, common, &args.command);
    }
    let event = super::read_event()?;
    let filter = super::open(io, common, Runtime::Claude)?;
    match event {
        Event::UserPromptSubmit { session_id, prompt } => filter.note_request(&session_id, &prompt),
        Event::PostToolUse { session_id, tool_name, tool_input, mut tool_response } => {
            let arguments = tool_input.to_string();
            let call =
                ToolCall { tool: &tool_name, arguments: &arguments, session: Some(&session_id) };
            if let Some(output) = output_of(&tool_name, &mut tool_response)
                && let Some(page) = filter.page(call, text_of(output).as_bytes(), false)
            {
                replace_text(output, page);
                print(json!({"hookSpecificOutput": {
                    "hookEventName": "PostToolUse",
                    "updatedToolOutput": tool_response,
                }}))?;
            }
        }
        Event::Other => {}
    }
    Ok(ExitCode::SUCCESS)
}

fn run_shell(io: Blocking, common: &CommonArgs, shell: &[OsString]) -> Result<ExitCode, Failure> {
    // Bash writes to a file. Monitor reads a socket, and makes an event of each line for as long as
    // its command runs, so it has no one result to cap.
    if !subprocess::stdout_is_socket()
        && let Ok(filter) = super::open(io, common, Runtime::Claude)
    {
        let script = shell.last().map(|script| script.to_string_lossy()).unwrap_or_default();
        let (line, session) = (command_line(&script), std::env::var("CLAUDE_CODE_SESSION_ID").ok());
        let call = ToolCall { tool: "Bash", arguments: &line, session: session.as_deref() };
        return subprocess::run(filter, call, shell);
    }
    let (program, arguments) = shell.split_first().context("name the shell after --")?;
    Err(Command::new(program).args(arguments).exec()).context("cannot run the shell")?
}

/// The agent's command in Claude Code's script, whose other words would misdirect the overview.
fn command_line(script: &str) -> String {
    let words = shlex::split(script).unwrap_or_default();
    let evaluated = words.windows(2).rfind(|pair| pair[0] == "eval").map(|pair| pair[1].clone());
    evaluated.unwrap_or_else(|| script.to_owned())
}

/// The part of a tool's response that the model reads. Claude Code ignores a replacement of any other
/// shape than the tool's own, so the page has to go in this place.
fn output_of<'a>(tool: &str, response: &'a mut Value) -> Option<&'a mut Value> {
    if tool.starts_with("mcp__") && !response.is_object() {
        return Some(response);
    }
    let key =
        ["content", "filenames", "result"].into_iter().find(|&key| response.get(key).is_some())?;
    response.get_mut(key)
}

/// The text of a string, of a list of file names, or of MCP's content blocks.
fn text_of(output: &Value) -> String {
    let parts = output.as_array().map_or(std::slice::from_ref(output), Vec::as_slice);
    parts.iter().filter_map(part_text).collect::<Vec<_>>().join("\n")
}

fn part_text(part: &Value) -> Option<&str> {
    part.get("text").unwrap_or(part).as_str()
}

/// Puts `page` in place of all that [`text_of`] reads. Images stay.
fn replace_text(output: &mut Value, page: String) {
    let Value::Array(parts) = output else { return *output = page.into() };
    let is_blocks = parts.iter().any(Value::is_object);
    parts.retain(|part| part_text(part).is_none());
    parts.insert(0, if is_blocks { json!({"type": "text", "text": page}) } else { page.into() });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_is_found_in_the_script() {
        let script = "source 'a b.sh' && { 'eval' 'unset x'; } && eval 'grep '\"'\"'a b'\"'\"' .' \
                      < /dev/null && pwd -P >| /tmp/cwd";
        assert_eq!(command_line(script), "grep 'a b' .");
        assert_eq!(command_line("make && pwd -P >| cwd"), "make && pwd -P >| cwd");
    }

    #[test]
    fn a_page_takes_the_shape_of_the_response() {
        let (text, image) =
            (|text| json!({"type": "text", "text": text}), json!({"type": "image"}));
        let cases = [
            (
                "Grep",
                json!({"content": "a\nb", "filenames": []}),
                json!({"content": "page", "filenames": []}),
            ),
            ("Glob", json!({"filenames": ["a", "b"]}), json!({"filenames": ["page"]})),
            (
                "WebFetch",
                json!({"code": 200, "result": "a\nb"}),
                json!({"code": 200, "result": "page"}),
            ),
            ("mcp__s__t", json!("a\nb"), json!("page")),
            ("mcp__s__t", json!([text("a"), image, text("b")]), json!([text("page"), image])),
        ];
        for (tool, mut response, expected) in cases {
            let output = output_of(tool, &mut response).unwrap();
            assert_eq!(text_of(output), "a\nb");
            replace_text(output, "page".to_owned());
            assert_eq!(response, expected);
        }
    }
}
