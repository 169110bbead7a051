//! How a page takes the place of what a model can read in a reply.

use std::borrow::Cow;

use weir_json::Span;
use weir_json::splice::{array, quoted};

use super::result::{Kind, McpResult};
use crate::parts::MAX_LABEL_BYTES;

/// How to put a page in a result's place.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<'a> {
    pub page: &'a str,
    pub media_type: &'a str,
    /// Keep the result's images, audio and blobs, and what is for the user.
    pub keep_media: bool,
    /// Set `isError`, for a client that would otherwise insist on `structuredContent`.
    pub as_error: bool,
}

impl McpResult<'_> {
    /// The whole message, with the page in place of all that was readable.
    pub fn rewritten(&self, rewrite: &Rewrite<'_>) -> String {
        let page = quoted(rewrite.page);
        let with_members =
            |object, changes: &[(&str, Option<&str>)]| self.parts.with_members(object, changes);
        if self.kind == Kind::Error {
            let error = with_members(self.value, &[("message", Some(&page)), ("data", None)]);
            return with_members(self.holder, &[("error", Some(&error))]);
        }

        let first = self.value.get(self.kind.list()).and_then(|list| list.elements().next());
        let from_first = |name, otherwise| {
            let value = first.and_then(|first| first.get(name)).map(Span::raw);
            value.filter(|value| value.len() <= MAX_LABEL_BYTES).unwrap_or(otherwise)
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
            let media = self.media.iter().chain(&self.for_user);
            let media = media.filter(|(list, _)| rewrite.keep_media && *list == kind);
            let page = (kind == self.kind).then_some(Cow::from(&entry));
            let entries: Vec<_> =
                page.into_iter().chain(media.map(|&(_, entry)| self.parts.kept(entry))).collect();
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
