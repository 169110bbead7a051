//! How a result was first sent to a model, as the store keeps it.

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use weir_hash::Sha256;
use weir_json::{Document, Span};
use weir_store::StoreError;
use weir_wire::provider::{Apart, Position, ToolResult};

use super::record::CommittedResult;

/// A result in one conversation, and the keys under which its form may be stored.
#[derive(Clone, Copy, Debug)]
pub struct FormKey {
    /// Covers the caller, the call and the content. The first conversation to have the result puts its
    /// form here, as format 1 did for all.
    pub(super) shared: [u8; 32],
    /// Covers the conversation and the tool too. Any later conversation puts its form here.
    pub(super) own: [u8; 32],
    /// As `shared`, from the result's earlier fingerprint.
    pub(super) earlier: Option<[u8; 32]>,
    /// A client's edits may change `shared`, so the form always goes under `own` as well.
    pub(super) needs_own: bool,
    /// As `own`, without the tool, which a request need not name.
    conversation: [u8; 32],
    names_tool: bool,
    pub(super) position: Position,
}

impl FormKey {
    pub fn new(caller: Option<&str>, result: &ToolResult<'_>, position: Position) -> Self {
        let of_caller = |fingerprint| hash(&fingerprint, caller.unwrap_or_default().as_bytes());
        let shared = of_caller(result.fingerprint());
        let stable = result.stable_fingerprint().map(of_caller);
        let conversation = hash(&stable.unwrap_or(shared), &position.conversation);
        let own = hash(&conversation, result.tool.as_deref().unwrap_or_default().as_bytes());
        // An earlier fingerprint covers less of the content, so it holds only for an answered result.
        let earlier = result.earlier_fingerprint().filter(|_| position.is_answered).map(of_caller);
        let (needs_own, names_tool) = (stable.is_some(), result.tool.is_some());
        Self { shared, own, earlier, needs_own, conversation, names_tool, position }
    }

    /// Tells this result in this conversation from all others.
    pub fn id(&self) -> [u8; 32] {
        self.own
    }

    /// Whether the model has taken a turn since the result.
    pub fn is_answered(&self) -> bool {
        self.position.is_answered
    }

    /// Names the conversation in a stored form, and then the tool if the request gives it.
    pub(super) fn owner(&self) -> String {
        let tool = if self.names_tool { &self.own[..4] } else { &[] };
        hex::encode([&self.conversation[..12], tool].concat())
    }

    /// Whether `form` is of this conversation, and of no other tool.
    pub(super) fn owns(&self, form: &Form) -> bool {
        let mine = self.owner();
        form.owner.as_ref().is_some_and(|its| its.starts_with(&mine) || mine.starts_with(its))
    }

    /// The key of the entry that gives an owner to a form that was stored without one.
    pub(super) fn claim(&self) -> [u8; 32] {
        hash(&self.shared, b"claim")
    }
}

fn hash(key: &[u8; 32], more: &[u8]) -> [u8; 32] {
    Sha256::new().chain_update(key).chain_update(more).finalize()
}

/// A form that is about to be stored.
#[derive(Debug, Default, Serialize)]
pub struct NewForm {
    pub(super) owner: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) page: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) drops_media: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) apart: Option<Apart>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) stored: Option<CommittedResult>,
}

impl NewForm {
    /// `page` is `None` for a result that goes unchanged.
    pub fn new(
        key: &FormKey,
        page: Option<String>,
        keep_media: bool,
        apart: Apart,
        stored: Option<CommittedResult>,
    ) -> Self {
        let (drops_media, apart) = (page.is_some() && !keep_media, page.is_some().then_some(apart));
        Self { owner: key.owner(), page, drops_media, apart, stored }
    }
}

/// How a result was first sent. Every request repeats the page, so the page is found in the
/// stored JSON and never decoded.
#[derive(Debug, Default)]
pub struct Form {
    /// The result's media was left out.
    pub drops_media: bool,
    pub apart: Apart,
    /// The conversation that the form belongs to. A form from before this field has none.
    pub(super) owner: Option<String>,
    json: String,
    page: Option<Range<usize>>,
    /// The result behind the page.
    pub(super) stored: Option<CommittedResult>,
    /// That result is no longer stored.
    pub(super) has_expired: bool,
}

impl Form {
    /// Parses a stored [`NewForm`].
    pub fn parse(json: String, has_expired: bool) -> Result<Self, StoreError> {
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
            apart: member(root, "apart")?.unwrap_or_default(),
            owner: member(root, "owner")?,
            page: page.map(Span::range),
            stored: member(root, "stored")?,
            has_expired,
            json,
        })
    }

    pub(super) fn without_result(self) -> Self {
        Self { has_expired: false, ..self }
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
        let new = NewForm {
            page: Some("é \"a\"\n\u{1b}".into()),
            drops_media: true,
            ..NewForm::default()
        };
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
