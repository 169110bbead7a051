//! Puts a page in place of the result of one of Claude Code's tools other than Bash.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::super::mcp_server::McpServer;
use crate::filter::{Filter, ToolCall};

#[derive(Deserialize)]
pub(super) struct PostToolUse {
    session_id: String,
    #[serde(default)]
    transcript_path: PathBuf,
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    tool_response: Value,
    mcp_server: Option<ServerName>,
}

#[derive(Deserialize)]
struct ServerName {
    name: String,
    /// The scope of the settings that have the server.
    #[serde(default)]
    source: String,
}

impl PostToolUse {
    /// The response with a page in it, or `None` if the result may go on as it is.
    pub(super) fn replacement(mut self, filter: &Filter) -> Option<Value> {
        if self.mcp_server.and_then(|name| name.server()).is_some_and(|it| it.is_wrapped()) {
            return None;
        }
        let output = output_of(&self.tool_name, &mut self.tool_response)?;
        let (text, arguments) = (text_of(output), self.tool_input.to_string());
        let session = Some(self.session_id.as_str());
        let mut call =
            filter.admit(ToolCall { tool: &self.tool_name, arguments: &arguments, session });
        match saved_file(&text, &self.transcript_path).and_then(|path| File::open(path).ok()) {
            Some(file) => call.read_from(file).ok()?,
            None => call.write(text.as_bytes()),
        }
        replace_text(output, call.finish(false, 0).reply?.page.body);
        Some(self.tool_response)
    }
}

impl ServerName {
    fn server(&self) -> Option<McpServer> {
        let project = PathBuf::from(std::env::var_os("CLAUDE_PROJECT_DIR").unwrap_or_default());
        let path = match self.source.as_str() {
            "project" => project.join(".mcp.json"),
            _ => crate::installation::host().ok()?.claude_state_file(),
        };
        let settings: Value = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        let scope = match self.source.as_str() {
            "user" | "project" => &settings,
            "local" => &settings["projects"][project.to_str()?],
            _ => return None,
        };
        McpServer::deserialize(&scope["mcpServers"][&self.name]).ok()
    }
}

/// Where Claude Code has put an MCP result that is over its own limit. A tool could write the same
/// words about any file, so only the name is taken from them, and the folder is the session's own.
fn saved_file(text: &str, transcript: &Path) -> Option<PathBuf> {
    let line = text.lines().next().filter(|line| line.starts_with("Error: result ("))?;
    let (_, path) = line.strip_suffix('.')?.split_once("Output has been saved to ")?;
    Some(transcript.with_extension("").join("tool-results").join(Path::new(path).file_name()?))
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
    let Value::Array(parts) = output else {
        return output.get("text").unwrap_or(output).as_str().unwrap_or_default().to_owned();
    };
    parts.iter().filter_map(part_text).collect::<Vec<_>>().join("\n")
}

/// A part that is neither text nor media is read as its JSON.
fn part_text(part: &Value) -> Option<Cow<'_, str>> {
    let is_media = matches!(part["type"].as_str(), Some("image" | "audio" | "document"));
    let text = part.get("text").unwrap_or(part).as_str().map(Cow::Borrowed);
    text.or_else(|| (!is_media).then(|| part.to_string().into()))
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
    fn a_saved_result_is_looked_for_only_in_the_sessions_folder() {
        let saved = |path: &str| {
            let text =
                format!("Error: result (9 characters) is long. Output has been saved to {path}.\n");
            saved_file(&text, Path::new("/a b/id.jsonl"))
        };
        let own = "/a b/id/tool-results/x.txt";
        assert_eq!(saved(own), Some(own.into()));
        assert_eq!(saved("/elsewhere/../x.txt"), Some(own.into()));
        assert_eq!(saved("/elsewhere/.."), None);
    }

    #[test]
    fn a_block_of_an_unknown_type_is_text() {
        let mut output = json!([{"type": "novel"}]);
        assert_eq!(text_of(&output), r#"{"type":"novel"}"#);
        replace_text(&mut output, "page".to_owned());
        assert_eq!(output, json!([{"type": "text", "text": "page"}]));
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
