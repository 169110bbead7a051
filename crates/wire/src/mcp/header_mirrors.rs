//! Arguments that a stateless client repeats in `Mcp-Param-*` headers. A server refuses a call whose
//! header and body differ, so lowering one means lowering both.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use weir_json::Span;

/// Which header mirrors the integer at each pointer, by a tool's `inputSchema`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mirrors(Vec<(String, String)>);

impl Mirrors {
    /// The mirrors that a `tool` in `tools/list` declares.
    pub fn of(tool: Span<'_>) -> Self {
        let mut mirrors = Self::default();
        if let Some(schema) = tool.get("inputSchema") {
            mirrors.collect(schema, "");
        }
        mirrors
    }

    fn collect(&mut self, schema: Span<'_>, path: &str) {
        for property in schema.get("properties").into_iter().flat_map(Span::members) {
            let path = weir_json::pointer::member(path, &property.name);
            self.collect(property.value, &path);
            if let Some(name) = property.value.get("x-mcp-header").and_then(Span::as_str) {
                self.0.push((path, format!("mcp-param-{}", name.to_ascii_lowercase())));
            }
        }
    }

    /// A guess for a tool whose schema has not passed through Weir, from the headers that carry the
    /// same value as the argument at `pointer`. None if another argument could be what they mirror.
    pub fn guess(arguments: Span<'_>, pointer: &str, candidates: &[&str]) -> Option<Self> {
        let letters = |name: &str| {
            name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "")
        };
        let expected = format!("mcpparam{}", letters(pointer.rsplit('/').next()?));
        let header = match (candidates, occurrences(arguments, arguments.pointer(pointer)?.raw())) {
            ([], _) => return Some(Self::default()),
            ([only], 1) => only,
            _ => candidates.iter().find(|header| letters(header) == expected)?,
        };
        Some(Self(vec![(pointer.to_owned(), (*header).to_owned())]))
    }

    /// The header, in lower case, that mirrors the argument at `pointer`.
    pub fn header(&self, pointer: &str) -> Option<&str> {
        self.0.iter().find(|(path, _)| path == pointer).map(|(_, header)| header.as_str())
    }
}

fn occurrences(value: Span<'_>, digits: &str) -> usize {
    let inside: usize = value.members().map(|member| occurrences(member.value, digits)).sum();
    inside + usize::from(value.raw() == digits || value.is(digits))
}

/// The value that a mirrored header stands for.
pub fn decode_header(value: &[u8]) -> Vec<u8> {
    let encoded = value.strip_prefix(b"=?base64?").and_then(|rest| rest.strip_suffix(b"?="));
    encoded.and_then(|encoded| STANDARD.decode(encoded).ok()).unwrap_or_else(|| value.to_vec())
}
