//! How a result was first sent to a model, as the store keeps it.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use weir_json::{Document, Span};
use weir_store::StoreError;

use super::record::CommittedResult;

/// Tells one result from all others, in every request that repeats it.
#[derive(Clone, Copy, Debug)]
pub struct FormKey(pub(super) [u8; 32]);

impl FormKey {
    /// `fingerprint` covers the result's call and its content.
    pub fn new(caller: Option<&str>, fingerprint: [u8; 32]) -> Self {
        let hash = Sha256::new().chain_update(fingerprint).chain_update(caller.unwrap_or_default());
        Self(hash.finalize().into())
    }
}

#[derive(Serialize)]
pub(super) struct NewForm<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) page: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) drops_media: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stored: Option<CommittedResult>,
}

/// How a result was first sent. Every request repeats the page, so the page is found in the
/// stored JSON and never decoded.
#[derive(Debug, Default)]
pub struct Form {
    /// The result's media was left out.
    pub drops_media: bool,
    json: String,
    page: Option<Range<usize>>,
    /// The result behind the page, if it is no longer stored.
    pub(super) expired: Option<CommittedResult>,
}

impl Form {
    /// Parses a stored [`NewForm`].
    pub(super) fn parse(json: String, has_expired: bool) -> Result<Self, StoreError> {
        let document = Document::parse(json.as_bytes())
            .filter(|document| document.root().is_object())
            .ok_or_else(|| damaged("a stored form is not a JSON object"))?;
        let root = document.root();
        let page = root.get("page");
        if page.is_some_and(|page| !page.is_string()) {
            return Err(damaged("a stored form's page is not a string"));
        }
        Ok(Self {
            drops_media: member(root, "drops_media")?.unwrap_or(false),
            page: page.map(Span::range),
            expired: member(root, "stored")?.filter(|_| has_expired),
            json,
        })
    }

    /// The page as the JSON string that goes into each request. `None` if the result went unchanged.
    pub fn page(&self) -> Option<&str> {
        Some(&self.json[self.page.clone()?])
    }
}

fn member<T: DeserializeOwned>(object: Span<'_>, name: &str) -> Result<Option<T>, StoreError> {
    object.get(name).map(|value| serde_json::from_str(value.raw()).map_err(damaged)).transpose()
}

fn damaged(cause: impl std::fmt::Display) -> StoreError {
    StoreError::Damaged(cause.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::to_json;

    #[test]
    fn a_page_comes_back_as_the_string_that_was_stored() {
        let new = NewForm { page: Some("é \"a\"\n\u{1b}"), drops_media: true, stored: None };
        let form = Form::parse(to_json(&new), false).unwrap();
        assert_eq!((form.page(), form.drops_media), (Some(r#""é \"a\"\n\u001b""#), true));

        let unchanged = Form::parse("{}".to_owned(), false).unwrap();
        assert_eq!((unchanged.page(), unchanged.drops_media), (None, false));
    }

    #[test]
    fn a_damaged_form_is_not_taken_for_an_unchanged_result() {
        let members = [r#"{"page":1}"#, r#"{"drops_media":1}"#, r#"{"stored":{}}"#];
        for json in ["", "[]", r#"{"page":"cut sho"#].into_iter().chain(members) {
            assert!(Form::parse(json.to_owned(), false).is_err(), "{json}");
        }
    }
}
