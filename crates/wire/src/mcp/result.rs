//! What a model can read in a reply, and how a page takes its place.

use weir_json::Span;
use weir_json::splice::{array, quoted, with_members};

use super::content::compose;
use crate::blocks::{self, Block};
use crate::fields::{has_type, is_true};

/// A result or an error that a model may read.
#[derive(Debug)]
pub struct McpResult<'a> {
    /// The message, or the task in it, that has the `result` or the `error`.
    holder: Span<'a>,
    value: Span<'a>,
    kind: Kind,
    blocks: Vec<Block<'a>>,
    /// The entries that are images, audio or blobs, each with the kind of its list.
    media: Vec<(Kind, Span<'a>)>,
    structured: Option<Span<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Tool,
    Resource,
    Prompt,
    Error,
    Shapeless,
}

impl Kind {
    /// The member of a result that lists its entries.
    fn list(self) -> &'static str {
        match self {
            Self::Tool | Self::Error | Self::Shapeless => "content",
            Self::Resource => "contents",
            Self::Prompt => "messages",
        }
    }
}

/// How to put a page in a result's place.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<'a> {
    pub page: &'a str,
    pub media_type: &'a str,
    /// Keep the result's images, audio and blobs.
    pub keep_media: bool,
    /// Set `isError`, for a client that would otherwise insist on `structuredContent`.
    pub as_error: bool,
}

impl<'a> McpResult<'a> {
    /// The `result` or the `error` of `holder`, if there is anything in it for a model. The reply's
    /// shape decides, and not the request's method, so no method can carry content past the budget.
    pub fn find(holder: Span<'a>) -> Option<Self> {
        let Some(result) = holder.get("result") else {
            let error = holder.get("error")?;
            let members = ["message", "data"].into_iter().filter_map(|name| error.get(name));
            let parts = members.chain((!error.is_object()).then_some(error));
            return Some(Self::new(holder, error, Kind::Error, parts.map(Block::of).collect()));
        };

        let structured = result.get("structuredContent");
        let kinds = [Kind::Tool, Kind::Resource, Kind::Prompt].into_iter();
        let lists: Vec<_> =
            kinds.filter_map(|kind| Some((kind, result.get(kind.list())?))).collect();
        let kind = lists.first().map(|&(kind, _)| kind).or(structured.map(|_| Kind::Tool))?;
        let mut found = Self { structured, ..Self::new(holder, result, kind, Vec::new()) };
        for (kind, list) in lists {
            for entry in list.elements().chain((!list.is_array()).then_some(list)) {
                found.read(kind, entry);
            }
        }
        Some(found)
    }

    /// A result of no known shape, as one block. A lenient client might show it to the model as it is.
    pub fn shapeless(holder: Span<'a>) -> Option<Self> {
        let value = holder.get("result")?;
        let blocks = vec![Block::of(value.get("toolResult").unwrap_or(value))];
        Some(Self::new(holder, value, Kind::Shapeless, blocks))
    }

    fn new(holder: Span<'a>, value: Span<'a>, kind: Kind, blocks: Vec<Block<'a>>) -> Self {
        Self { holder, value, kind, blocks, media: Vec::new(), structured: None }
    }

    fn read(&mut self, kind: Kind, entry: Span<'a>) {
        let (block, role) = match kind {
            Kind::Prompt => (entry.get("content").unwrap_or(entry), entry.get("role")),
            _ => (entry, None),
        };
        let resource = if kind == Kind::Resource {
            Some(block)
        } else {
            block.get("resource").filter(|_| has_type(block, "resource"))
        };
        let text = resource
            .or(has_type(block, "text").then_some(block))
            .and_then(|holder| holder.get("text"));
        let is_media = has_type(block, "image")
            || has_type(block, "audio")
            || resource.is_some_and(|resource| resource.get("blob").is_some());
        if is_media && text.is_none() {
            return self.media.push((kind, entry));
        }
        let label =
            resource.and_then(|resource| resource.get("uri")).or(role).and_then(Span::as_str);
        self.blocks.push(Block { label, ..Block::of(text.unwrap_or(block)) });
    }

    /// The bytes that a model may read, apart from media and the structured copy.
    pub fn readable_bytes(&self) -> usize {
        blocks::readable_bytes(&self.blocks)
    }

    /// The decoded size of the media, and of whatever else their blocks hold.
    pub fn media_bytes(&self) -> usize {
        let paths = ["/data", "/blob", "/resource/blob", "/content/data", "/content/resource/blob"];
        self.media.iter().map(|&(_, entry)| blocks::media_bytes(entry, &paths)).sum()
    }

    pub fn structured(&self) -> Option<Span<'a>> {
        self.structured
    }

    pub fn failed(&self) -> bool {
        self.is_rpc_error() || is_true(self.value.get("isError"))
    }

    pub fn is_rpc_error(&self) -> bool {
        self.kind == Kind::Error
    }

    pub fn is_tool_result(&self) -> bool {
        self.kind == Kind::Tool
    }

    /// Everything readable, as one text, to be cut and stored. With `as_text` no part is wrapped
    /// in JSON. The blocks may be empty afterwards.
    pub fn take_document(&mut self, as_text: bool) -> String {
        compose(&mut self.blocks, self.value.get("content"), self.structured, as_text)
    }

    /// The whole message, with the page in place of all that was readable.
    pub fn rewritten(&self, rewrite: &Rewrite<'_>) -> String {
        let page = quoted(rewrite.page);
        if self.kind == Kind::Error {
            let error = with_members(self.value, &[("message", Some(&page)), ("data", None)]);
            return with_members(self.holder, &[("error", Some(&error))]);
        }

        let first = self.value.get(self.kind.list()).and_then(|list| list.elements().next());
        let from_first = |name, otherwise| {
            let value = first.and_then(|first| first.get(name)).map(Span::raw);
            value.filter(|value| value.len() <= 2048).unwrap_or(otherwise)
        };
        let text_block = format!(r#"{{"type":"text","text":{page}}}"#);
        let entry = match self.kind {
            Kind::Resource => {
                let (uri, media_type) =
                    (from_first("uri", r#""weir:page""#), quoted(rewrite.media_type));
                format!(r#"{{"uri":{uri},"mimeType":{media_type},"text":{page}}}"#)
            }
            Kind::Prompt => {
                format!(r#"{{"role":{},"content":{text_block}}}"#, from_first("role", r#""user""#))
            }
            Kind::Tool | Kind::Error => text_block,
            Kind::Shapeless => {
                let result = format!(r#"{{"content":[{text_block}]}}"#);
                return with_members(self.holder, &[("result", Some(&result)), ("error", None)]);
            }
        };
        // Media stays in its own list. In another it would be an unknown block, which is read as text.
        let lists = [Kind::Tool, Kind::Resource, Kind::Prompt].map(|kind| {
            let media = self.media.iter().filter(|(list, _)| rewrite.keep_media && *list == kind);
            let page = (kind == self.kind).then_some(entry.as_str());
            let entries: Vec<_> =
                page.into_iter().chain(media.map(|(_, entry)| entry.raw())).collect();
            (kind.list(), (!entries.is_empty()).then(|| array(entries)))
        });

        let mut changes: Vec<_> =
            lists.iter().map(|(name, list)| (*name, list.as_deref())).collect();
        changes.push(("structuredContent", None));
        if rewrite.as_error {
            changes.push(("isError", Some("true")));
        }
        // A cached page would hand one token, and one allowance, to every reader.
        if self.value.get("ttlMs").is_some() {
            changes.extend([("ttlMs", Some("0")), ("cacheScope", Some(r#""private""#))]);
        }
        let result = with_members(self.value, &changes);
        with_members(self.holder, &[("result", Some(&result)), ("error", None)])
    }
}

#[cfg(test)]
mod tests {
    use weir_json::Document;

    use super::*;

    #[test]
    fn media_stays_in_the_list_that_makes_it_media() {
        let reply = br#"{"result":{"content":[],"contents":[{"text":"a"},{"blob":"AAAA"}]}}"#;
        let document = Document::parse(reply).unwrap();
        let rewrite =
            Rewrite { page: "p", media_type: "text/plain", keep_media: true, as_error: false };
        assert_eq!(
            McpResult::find(document.root()).unwrap().rewritten(&rewrite),
            r#"{"result":{"content":[{"type":"text","text":"p"}],"contents":[{"blob":"AAAA"}]}}"#
        );
    }
}
