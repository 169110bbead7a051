//! How a result was first sent, as the store keeps it.

use std::ops::Range;

use serde::Serialize;
use weir_cut::{Document, Span};

use crate::judge::Stored;

/// A form that is about to be stored.
#[derive(Serialize)]
pub(crate) struct Draft<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) page: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) drops_media: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stored: Option<Stored>,
}

/// How a result was first sent. Every request repeats its page, so that is found in place and never
/// decoded.
#[derive(Debug, Default)]
pub struct Form {
    /// Its media was left out.
    pub drops_media: bool,
    json: String,
    page: Option<Range<usize>>,
    stored: Option<Range<usize>>,
    is_orphan: bool,
}

impl Form {
    /// None unless `json` is what a [`Draft`] becomes.
    pub(crate) fn read(json: String) -> Option<Self> {
        let document = Document::parse(json.as_bytes())?;
        let [page, drops_media, stored] =
            ["page", "drops_media", "stored"].map(|name| document.root().get(name));
        if !document.root().is_object() || page.is_some_and(|page| !page.is_string()) {
            return None;
        }
        Some(Self {
            drops_media: drops_media.is_some_and(|flag| flag.raw() == "true"),
            page: page.map(Span::range),
            stored: stored.map(Span::range),
            is_orphan: false,
            json,
        })
    }

    /// What took the result's place, as the JSON string that goes into each request. With none, it went
    /// unchanged.
    pub fn page(&self) -> Option<&str> {
        Some(&self.json[self.page.clone()?])
    }

    /// Notes whether the page's token leads to a result that has since expired.
    pub(crate) fn orphaned(self, is_orphan: bool) -> Self {
        Self { is_orphan, ..self }
    }

    /// What it takes to store the result again, if that has expired.
    pub(crate) fn orphan(&self) -> Option<Stored> {
        serde_json::from_str(&self.json[self.stored.clone().filter(|_| self.is_orphan)?]).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::to_json;

    #[test]
    fn a_page_comes_back_as_the_string_that_was_stored() {
        let draft = Draft { page: Some("é \"a\"\n\u{1b}"), drops_media: true, stored: None };
        let form = Form::read(to_json(&draft)).unwrap();
        assert_eq!((form.page(), form.drops_media), (Some(r#""é \"a\"\n\u001b""#), true));

        let unchanged = Form::read("{}".to_owned()).unwrap();
        assert_eq!((unchanged.page(), unchanged.drops_media), (None, false));
    }

    #[test]
    fn a_damaged_form_is_not_taken_for_an_unchanged_result() {
        for json in ["", "[]", r#"{"page":"cut sho"#, r#"{"page":1}"#] {
            assert!(Form::read(json.to_owned()).is_none(), "{json}");
        }
    }
}
