//! The result of OpenAI's built-in shell: a list with each command's output and outcome.

use weir_json::Span;
use weir_json::splice::array;

use super::tool_result::{Apart, ToolResult};
use crate::fields::has_type;

const STREAMS: [&str; 2] = ["stdout", "stderr"];

/// Room for the outcomes of some hundreds of commands.
const MAX_OUTCOME_BYTES: usize = 32 * 1024;

const MOVED: &str = r#""[weir: Joined to the first output.]""#;

pub(super) fn read(commands: Span<'_>) -> ToolResult<'_> {
    let mut result = ToolResult::new(commands, write_page);
    result.is_plain_text = true;
    result.failed = commands.elements().any(has_failed);
    result.parts.enter(commands);
    for command in commands.elements() {
        result.parts.enter(command);
        for stream in STREAMS.into_iter().filter_map(|name| command.get(name)) {
            if stream.is("") { result.parts.claim([stream]) } else { result.parts.read(stream) }
        }
        command.get("outcome").into_iter().for_each(|outcome| result.parts.enter(outcome));
    }
    result
}

fn has_failed(command: Span<'_>) -> bool {
    command.get("outcome").is_some_and(|outcome| {
        has_type(outcome, "timeout") || outcome.get("exit_code").is_some_and(|it| it.raw() != "0")
    })
}

/// The page is the first command's output, and every command keeps its place and its outcome.
fn write_page(result: &ToolResult<'_>, page: &str, _keep_media: bool) -> String {
    let entry = |stdout: &str, command: Option<Span<'_>>| {
        let outcome = command.and_then(|command| result.parts.keep(command.get("outcome")?));
        let outcome = outcome.map(|outcome| format!(r#","outcome":{outcome}"#));
        format!(r#"{{"stdout":{stdout},"stderr":""{}}}"#, outcome.unwrap_or_default())
    };
    let commands = result.payload.elements();
    let last = commands.clone().filter(|command| command.get("outcome").is_some()).last();
    if result.apart == Apart::Media {
        return array([entry(page, last)]);
    }
    let later = commands.clone().skip(1).filter(|command| command.is_object()).map(|command| {
        let has_output = STREAMS.iter().any(|name| command.get(name).is_some_and(|it| !it.is("")));
        entry(if has_output { MOVED } else { r#""""# }, Some(command))
    });
    let later: Vec<_> = later.collect();
    if later.iter().map(String::len).sum::<usize>() > MAX_OUTCOME_BYTES {
        return array([entry(page, commands.clone().find(|&it| has_failed(it)).or(last))]);
    }
    array([entry(page, commands.clone().next())].into_iter().chain(later))
}
