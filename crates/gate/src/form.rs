//! How a result was first sent, as the store keeps it.

use std::ops::Range;

use serde::Serialize;
use serde::de::{DeserializeOwned, Error};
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
    /// What it takes to store the result again, if that has expired.
    pub(crate) orphan: Option<Stored>,
}

impl Form {
    /// Reads what a [`Draft`] became. With `is_orphan`, the result behind its page has since expired.
    pub(crate) fn read(json: String, is_orphan: bool) -> serde_json::Result<Self> {
        let document = Document::parse(json.as_bytes())
            .filter(|document| document.root().is_object())
            .ok_or_else(|| Error::custom("a stored form is not a JSON object"))?;
        let root = document.root();
        let page = root.get("page");
        if page.is_some_and(|page| !page.is_string()) {
            return Err(Error::custom("a stored form's page is not a string"));
        }
        Ok(Self {
            drops_media: member(root, "drops_media")?.unwrap_or(false),
            page: page.map(Span::range),
            orphan: member(root, "stored")?.filter(|_| is_orphan),
            json,
        })
    }

    /// What took the result's place, as the JSON string that goes into each request. With none, it went
    /// unchanged.
    pub fn page(&self) -> Option<&str> {
        Some(&self.json[self.page.clone()?])
    }
}

fn member<T: DeserializeOwned>(object: Span<'_>, name: &str) -> serde_json::Result<Option<T>> {
    object.get(name).map(|value| serde_json::from_str(value.raw())).transpose()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::record::to_json;

    #[test]
    fn a_page_comes_back_as_the_string_that_was_stored() {
        let draft = Draft { page: Some("é \"a\"\n\u{1b}"), drops_media: true, stored: None };
        let form = Form::read(to_json(&draft), false).unwrap();
        assert_eq!((form.page(), form.drops_media), (Some(r#""é \"a\"\n\u001b""#), true));

        let unchanged = Form::read("{}".to_owned(), false).unwrap();
        assert_eq!((unchanged.page(), unchanged.drops_media), (None, false));
    }

    #[test]
    fn a_damaged_form_is_not_taken_for_an_unchanged_result() {
        let members = [r#"{"page":1}"#, r#"{"drops_media":1}"#, r#"{"stored":{}}"#];
        for json in ["", "[]", r#"{"page":"cut sho"#].into_iter().chain(members) {
            assert!(Form::read(json.to_owned(), false).is_err(), "{json}");
        }
    }
}
