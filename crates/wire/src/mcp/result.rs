//! What a model can read in a reply, and how a page takes its place.

use weir_cut::Span;

use super::document;
use crate::blocks::{self, Block};
use crate::splice::{array, quoted, with_members};

/// A result or an error that a model may read.
#[derive(Debug)]
pub struct McpResult<'a> {
    /// The message, or the task in it, that has the `result` or the `error`.
    holder: Span<'a>,
    value: Span<'a>,
    form: Form,
    pub(super) blocks: Vec<Block<'a>>,
    /// The entries that are images, audio or blobs, each with the form of its list.
    media: Vec<(Form, Span<'a>)>,
    pub(super) structured: Option<Span<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Form {
    Tool,
    Resource,
    Prompt,
    Error,
    Shapeless,
}

impl Form {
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
    /// The page.
    pub page: &'a str,
    /// Its media type.
    pub media_type: &'a str,
    /// Keep the result's images, audio and blobs.
    pub keep_media: bool,
    /// Set `isError`, for a client that would otherwise insist on `structuredContent`.
    pub as_error: bool,
}

impl<'a> McpResult<'a> {
    /// The `result` or the `error` of `holder`, if there is anything in it for a model. The shape
    /// decides, and not what was asked, so no label lets content past.
    pub fn find(holder: Span<'a>) -> Option<Self> {
        let empty = |value, form| Self {
            holder,
            value,
            form,
            blocks: Vec::new(),
            media: Vec::new(),
            structured: None,
        };
        let Some(result) = holder.get("result") else {
            let mut carried = empty(holder.get("error")?, Form::Error);
            let error = carried.value;
            let parts: Vec<_> =
                [error.get("message"), error.get("data")].into_iter().flatten().collect();
            carried.blocks = if error.is_object() { parts } else { vec![error] }
                .into_iter()
                .map(Block::of)
                .collect();
            return Some(carried);
        };

        let structured = result.get("structuredContent");
        let forms = [Form::Tool, Form::Resource, Form::Prompt].into_iter();
        let lists: Vec<_> =
            forms.filter_map(|form| Some((form, result.get(form.list())?))).collect();
        let form = lists.first().map(|&(form, _)| form).or(structured.map(|_| Form::Tool))?;
        let mut carried = Self { structured, ..empty(result, form) };
        for (form, list) in lists {
            for entry in list.elements().chain((!list.is_array()).then_some(list)) {
                carried.read(form, entry);
            }
        }
        Some(carried)
    }

    /// A result of no known shape, as one block. A lenient client might show it to the model as it is.
    pub fn shapeless(holder: Span<'a>) -> Option<Self> {
        let value = holder.get("result")?;
        let blocks = vec![Block::of(value.get("toolResult").unwrap_or(value))];
        Some(Self {
            holder,
            value,
            form: Form::Shapeless,
            blocks,
            media: Vec::new(),
            structured: None,
        })
    }

    fn read(&mut self, form: Form, entry: Span<'a>) {
        let (block, role) = match form {
            Form::Prompt => (entry.get("content").unwrap_or(entry), entry.get("role")),
            _ => (entry, None),
        };
        let is = |kind| block.get("type").is_some_and(|own| own.is(kind));
        let resource = if form == Form::Resource {
            Some(block)
        } else {
            block.get("resource").filter(|_| is("resource"))
        };
        let text = resource.or(is("text").then_some(block)).and_then(|holder| holder.get("text"));
        let is_media = is("image")
            || is("audio")
            || resource.is_some_and(|resource| resource.get("blob").is_some());
        if is_media && text.is_none() {
            return self.media.push((form, entry));
        }
        let label =
            resource.and_then(|resource| resource.get("uri")).or(role).and_then(Span::as_str);
        self.blocks.push(Block { label, ..Block::of(text.unwrap_or(block)) });
    }

    /// Whether `value` repeats the list of blocks itself.
    pub(super) fn is_content(&self, value: Span<'_>) -> bool {
        value.is_array()
            && self
                .value
                .get("content")
                .is_some_and(|content| document::same_json(value, content.raw()))
    }

    /// The bytes that a model may read, apart from media and the structured copy.
    pub fn readable_bytes(&self) -> usize {
        blocks::readable_bytes(&self.blocks)
    }

    /// The decoded size of its media, and of whatever else their blocks hold.
    pub fn media_bytes(&self) -> usize {
        let paths = ["/data", "/blob", "/resource/blob", "/content/data", "/content/resource/blob"];
        self.media.iter().map(|&(_, entry)| blocks::media_bytes(entry, &paths)).sum()
    }

    /// Its `structuredContent`.
    pub fn structured(&self) -> Option<Span<'a>> {
        self.structured
    }

    /// Whether it reports a failure.
    pub fn failed(&self) -> bool {
        self.is_rpc_error() || self.value.get("isError").is_some_and(|flag| flag.raw() == "true")
    }

    /// Whether it is a JSON-RPC error, and not a result.
    pub fn is_rpc_error(&self) -> bool {
        self.form == Form::Error
    }

    /// Whether it is a tool's result.
    pub fn is_tool_result(&self) -> bool {
        self.form == Form::Tool
    }

    /// Everything readable in it as one text, to be cut and stored. With `as_text` no part is wrapped
    /// in JSON. The blocks may be empty afterwards.
    pub fn take_document(&mut self, as_text: bool) -> String {
        document::compose(self, as_text)
    }

    /// The holder, with the page for all that was readable.
    pub fn rewritten(&self, rewrite: &Rewrite<'_>) -> String {
        let page = quoted(rewrite.page);
        if self.form == Form::Error {
            let error = with_members(self.value, &[("message", Some(&page)), ("data", None)]);
            return with_members(self.holder, &[("error", Some(&error))]);
        }

        let first = self.value.get(self.form.list()).and_then(|list| list.elements().next());
        let like_first = |name, otherwise| {
            let value = first.and_then(|first| first.get(name)).map(Span::raw);
            value.filter(|value| value.len() <= 2048).unwrap_or(otherwise)
        };
        let text_block = format!(r#"{{"type":"text","text":{page}}}"#);
        let entry = match self.form {
            Form::Resource => {
                let (uri, media_type) =
                    (like_first("uri", r#""weir:page""#), quoted(rewrite.media_type));
                format!(r#"{{"uri":{uri},"mimeType":{media_type},"text":{page}}}"#)
            }
            Form::Prompt => {
                format!(r#"{{"role":{},"content":{text_block}}}"#, like_first("role", r#""user""#))
            }
            Form::Tool | Form::Error => text_block,
            Form::Shapeless => {
                let result = format!(r#"{{"content":[{text_block}]}}"#);
                return with_members(self.holder, &[("result", Some(&result)), ("error", None)]);
            }
        };
        // Media stays in its own list. In another it would be an unknown block, which is read as text.
        let lists = [Form::Tool, Form::Resource, Form::Prompt].map(|form| {
            let media = self.media.iter().filter(|(own, _)| rewrite.keep_media && *own == form);
            let page = (form == self.form).then_some(entry.as_str());
            let entries: Vec<_> =
                page.into_iter().chain(media.map(|(_, entry)| entry.raw())).collect();
            (form.list(), (!entries.is_empty()).then(|| array(entries)))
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
        with_members(
            self.holder,
            &[("result", Some(&with_members(self.value, &changes))), ("error", None)],
        )
    }
}

#[cfg(test)]
mod tests {
    use weir_cut::Document;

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
