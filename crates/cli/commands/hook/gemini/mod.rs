//! Gemini CLI's hooks.
//!
//! `AfterTool` gets a result before Gemini CLI cuts it, so commands run as the model wrote them, and
//! the user's rules still match. The hook can replace a result in two ways: by denying it, which the
//! model sees as an error, or by a tail call to another tool. Weir saves the page and has `read_file`,
//! which needs no approval, return it.

mod frame;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::{Value, json};
use weir_pipeline::Blocking;
use weir_runtimes::Runtime;

use self::frame::Framed;
use super::event::{UserRequest, arguments};
use super::mcp_server::McpServer;
use crate::exit::Failure;
use crate::filter::{Filter, ToolCall};
use crate::output::print;
use crate::settings::CommonArgs;

const SHELL: &str = Runtime::Gemini.shell_tool();

/// `read_file` cuts a text file at this many lines, and a line at this many characters.
const READ_LIMIT: usize = 2000;

#[derive(Clone, Copy, Debug, clap::Args)]
pub(super) struct Args {
    /// Give a page as the tool's error, for an agent that has no `read_file`
    #[arg(long)]
    as_error: bool,
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Event {
    BeforeAgent(UserRequest),
    AfterTool(AfterTool),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct AfterTool {
    session_id: String,
    #[serde(default)]
    transcript_path: PathBuf,
    tool_name: String,
    tool_input: Value,
    tool_response: Response,
    mcp_context: Option<McpServer>,
}

#[derive(Deserialize)]
struct Response {
    /// A string, a part, or a list of either.
    #[serde(rename = "llmContent", default)]
    content: Value,
    /// If there is one, the model gets its message and not the content.
    error: Option<Value>,
}

pub(super) fn run(io: Blocking, common: &CommonArgs, args: Args) -> Result<ExitCode, Failure> {
    let event = super::read_event()?;
    let filter = super::open(io, common, Runtime::Gemini)?;
    match event {
        Event::BeforeAgent(request) => request.note(&filter),
        Event::AfterTool(event) => {
            if let Some(result) = event.replacement(&filter) {
                let saved = if args.as_error { None } else { event.save(&result).ok() };
                print(answer(&result, saved.as_deref()))?;
            }
        }
        Event::Other => {}
    }
    Ok(ExitCode::SUCCESS)
}

impl AfterTool {
    /// The text that takes the result's place, or `None` if the result may go on as it is.
    fn replacement(&self, filter: &Filter) -> Option<String> {
        if self.tool_response.error.is_some()
            || self.mcp_context.as_ref().is_some_and(McpServer::is_wrapped)
        {
            return None;
        }
        let is_shell = self.tool_name == SHELL;
        let framed = Framed::parse(&texts(&self.tool_response.content)?, is_shell);
        let arguments = arguments(&self.tool_input, is_shell);
        let session = Some(self.session_id.as_str());
        let call = ToolCall { tool: &self.tool_name, arguments: &arguments, session };
        let page = filter.page(call, framed.output.as_bytes(), framed.failed)?;
        Some(framed.around(&page))
    }

    /// Saves `result` beside the session's own saved outputs, which `read_file` may read and which
    /// Gemini CLI deletes with the session.
    fn save(&self, result: &str) -> io::Result<String> {
        let chats = self.transcript_path.ancestors().find(|folder| folder.ends_with("chats"));
        let project = chats.and_then(Path::parent).ok_or(io::ErrorKind::NotFound)?;
        let is_special = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        let session = format!("session-{}", self.session_id.replace(is_special, "_"));
        let folder = project.join("tool-outputs").join(session);
        std::fs::create_dir_all(&folder)?;
        let mut file =
            tempfile::Builder::new().prefix("weir-").suffix(suffix(result)).tempfile_in(folder)?;
        file.write_all(result.as_bytes())?;
        Ok(file.keep()?.1.to_string_lossy().into_owned())
    }
}

/// Tells Gemini CLI to give the model `result`, from the file where it is `saved` if there is one.
fn answer(result: &str, saved: Option<&str>) -> Value {
    match saved {
        Some(path) => json!({"hookSpecificOutput": {
            "hookEventName": "AfterTool",
            "tailToolCallRequest": {"name": "read_file", "args": {"file_path": path}},
        }}),
        None => json!({"decision": "deny", "reason": result}),
    }
}

/// The texts of `content`, or `None` if it has media, which a page could not carry.
fn texts(content: &Value) -> Option<Vec<&str>> {
    let parts = content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice);
    parts.iter().map(|part| part.as_str().or_else(|| part["text"].as_str())).collect()
}

/// The suffix of a file that `read_file` returns whole. SVG is the one kind of text that it does not
/// cut by lines, and a page of JSON is one long line.
fn suffix(text: &str) -> &'static str {
    let fits = text.lines().count() < READ_LIMIT && text.lines().all(|it| it.len() <= READ_LIMIT);
    if fits { ".txt" } else { ".svg" }
}
