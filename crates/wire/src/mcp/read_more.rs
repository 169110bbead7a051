//! The `read_more` tool, by which a model reads the rest of a result.

use weir_cut::{BadQuery, Query};
use weir_json::Span;
use weir_json::splice::quoted;

pub const READ_MORE: &str = "read_more";

/// The tool's name where the server has a `read_more` of its own.
pub const FALLBACK_NAME: &str = "weir_read_more";

#[derive(Debug)]
pub struct ReadMore {
    /// Empty if the call gave no token.
    pub token: String,
    pub query: Result<Query, BadQuery>,
}

impl ReadMore {
    /// Reads what a model sent. Models fill unused arguments with null, `""`, `false` or 0, and
    /// write a range as a number or fields as a list, so all of those are understood.
    pub fn parse(arguments: Option<Span<'_>>) -> Self {
        let text =
            |value: Span<'_>| value.as_str().map_or_else(|| value.raw().to_owned(), Into::into);
        let mut token = String::new();
        let mut parts = serde_json::Map::new();
        for member in arguments.into_iter().flat_map(Span::members) {
            let separator = match &*member.name {
                "fields" => ",",
                "about" => " ",
                _ => "-",
            };
            let value = match member.value {
                value if value.raw() == "null" => continue,
                value if value.is_array() => {
                    value.elements().map(text).collect::<Vec<_>>().join(separator)
                }
                value => text(value),
            };
            if member.name == "token" {
                token = value;
            } else if !value.is_empty() {
                parts.insert(member.name.into_owned(), value.into());
            }
        }
        if parts.get("outline").is_some_and(|flag| flag == "false") {
            parts.remove("outline");
        }
        let searches_lines = parts.contains_key("search")
            && !["items", "fields", "count_by"].iter().any(|&name| parts.contains_key(name));
        if !searches_lines && parts.get("context").is_some_and(|lines| lines == "0") {
            parts.remove("context");
        }
        Self { token, query: serde_json::from_value(parts.into()).map_err(BadQuery::unreadable) }
    }

    /// Whether the call is plainly meant for Weir.
    pub fn has_weir_token(&self) -> bool {
        self.token.trim_start().starts_with("w1_")
    }
}

/// The tool as a list offers it.
#[derive(Clone, Copy, Debug)]
pub struct ReadMoreTool<'a> {
    pub name: &'a str,
    /// A model may be asked about a result.
    pub offers_ask: bool,
}

/// The tool's entry in `tools/list`.
pub(super) fn definition(ReadMoreTool { name, offers_ask }: ReadMoreTool<'_>) -> String {
    const ASK: &str = concat!(
        r#","ask":{"type":"string","description":"A question that no search answers, such as what the items have in common. "#,
        r#"Another model reads the result, and answers with citations. Slow, and allowed only a few times"}"#,
    );
    const START: &str = concat!(
        r#""title":"Read more of a result","#,
        r#""description":"Reads more of a tool result that was cut short, without running the tool again. "#,
        r#"Pass the token (w1_...) from that result's weir notice, and a query, which reads the whole result: "#,
        r#"sql to count, filter or rank JSON items or table rows; search for a known word; "#,
        r#"about for a topic; lines for a gap that the page names; outline for a map. "#,
        r#"With only the token you get the next page.","#,
        r#""inputSchema":{"type":"object","properties":{"#,
        r#""token":{"type":"string","description":"From the notice, copied exactly"},"#,
        r#""search":{"type":"string","description":"Regular expression; returns matching lines or items, and their count"},"#,
        r#""context":{"type":"integer","description":"With search: lines around each match, 2 by default"},"#,
        r#""about":{"type":"string","description":"A few words; returns the passages that concern them"},"#,
        r#""sql":{"type":"string","description":"SQLite SELECT over items (a column for each field) or lines(n, text)"},"#,
        r#""outline":{"type":"boolean","description":"List the files, headings, definitions, keys or columns"},"#,
        r#""lines":{"type":"string","description":"Line range from 1, like 200-260"},"#,
        r#""bytes":{"type":"string","description":"Byte range from 0, for part of a long line"},"#,
        r#""items":{"type":"string","description":"JSON item range from 0, like 10-19"},"#,
        r#""select":{"type":"string","description":"JSON pointer, like /results/3/body"},"#,
        r#""fields":{"type":"string","description":"Keep only these fields of each item, like id,title"},"#,
        r#""count_by":{"type":"string","description":"Count the items by this field"}"#,
    );
    const END: &str = concat!(
        r#"},"required":["token"]},"#,
        r#""annotations":{"readOnlyHint":true,"destructiveHint":false,"idempotentHint":true,"openWorldHint":false}"#,
    );
    format!(r#"{{"name":{},{START}{}{END}}}"#, quoted(name), if offers_ask { ASK } else { "" })
}

/// A tool's result of one text block. A stateless client needs the result marked as complete.
pub fn text_result(text: &str, is_error: bool, stateless: bool) -> String {
    let kind = if stateless { r#","resultType":"complete""# } else { "" };
    let text = quoted(text);
    format!(r#"{{"content":[{{"type":"text","text":{text}}}],"isError":{is_error}{kind}}}"#)
}
