//! Who a request is from, and what it says in Weir's own headers.

use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{percent_decode, percent_decode_str};
use weir_pipeline::{Call, Hints, Seam};
use weir_store::SessionKey;

use crate::headers;

/// The id of a session or an agent goes into receipts, so it is bounded.
pub(crate) const MAX_ID_BYTES: usize = 256;

#[derive(Clone, Debug, Default)]
pub(crate) struct Requester {
    pub(crate) caller: Option<String>,
    pub(crate) session: Option<String>,
    pub(crate) agent: Option<String>,
    pub(crate) agent_type: Option<String>,
    pub(crate) parent: Option<String>,
    /// The request asks for everything, so no argument may be lowered.
    pub(crate) exhaustive: bool,
    pub(crate) hints: Hints,
}

impl Requester {
    /// A session named in the path outranks one named in a header.
    pub(crate) fn new(headers: &HeaderMap, caller: Option<&str>, in_path: Option<&str>) -> Self {
        let in_header =
            headers.get(headers::SESSION).map(|id| String::from_utf8_lossy(id.as_bytes()));
        let in_path = in_path.map(|id| percent_decode_str(id).decode_utf8_lossy());
        let named = |name: HeaderName| {
            headers
                .get(name)
                .map(|id| String::from_utf8_lossy(id.as_bytes()).into_owned())
                .filter(|id| !id.is_empty())
        };
        Self {
            caller: caller.map(str::to_owned),
            session: in_path.or(in_header).filter(|id| !id.is_empty()).map(Into::into),
            agent: named(headers::AGENT).filter(|agent| agent != weir_session::MAIN_AGENT),
            agent_type: named(headers::AGENT_TYPE),
            parent: named(headers::PARENT),
            exhaustive: headers::list(headers, &headers::INTENT)
                .any(|intent| intent.eq_ignore_ascii_case("exhaustive")),
            hints: headers.get(headers::ABOUT).map(hints).unwrap_or_default(),
        }
    }

    pub(crate) fn has_overlong_id(&self) -> bool {
        [&self.session, &self.agent, &self.agent_type, &self.parent]
            .into_iter()
            .flatten()
            .any(|id| id.len() > MAX_ID_BYTES)
    }

    pub(crate) fn session_key(&self) -> Option<SessionKey> {
        SessionKey::of(self.caller.as_deref(), self.session.as_deref())
    }

    pub(crate) fn call(&self, seam: Seam, route: &str, tool: &str) -> Call {
        Call {
            caller: self.caller.clone(),
            session: self.session.clone(),
            agent: self.agent.clone(),
            exhaustive: self.exhaustive,
            hints: self.hints.clone(),
            ..Call::new(seam, route, tool)
        }
    }
}

/// Many clients cannot send a header that is not ASCII, so the words may be percent-encoded.
fn hints(about: &HeaderValue) -> Hints {
    let words = percent_decode(about.as_bytes()).decode_utf8_lossy();
    Hints::about(&words[..words.floor_char_boundary(Hints::MAX_BYTES)])
}
