//! A session id of Weir's own, which only says who the client is.
//!
//! A client names itself in its handshake alone. Where the server has no sessions, nothing else ties
//! a later request to that handshake. The id holds no state, so any replica understands it.

use http::{HeaderMap, HeaderName};
use weir_wire::mcp::KnownClient;

use crate::headers;

pub(super) const SESSION_ID: HeaderName = HeaderName::from_static("mcp-session-id");

const PREFIX: &str = "weir-client-";

/// Adds the id for `client` to the `headers` of a handshake's response.
pub(crate) fn issue(headers: &mut HeaderMap, client: KnownClient) {
    headers.insert(SESSION_ID, headers::value([PREFIX, client.name()].concat()));
}

/// Takes such an id out of a request's `headers`, since the server would not know it.
pub(crate) fn take(headers: &mut HeaderMap) -> Option<KnownClient> {
    let id = headers.get(SESSION_ID)?.to_str().ok()?;
    let client = KnownClient::named(id.strip_prefix(PREFIX)?)?;
    headers.remove(SESSION_ID);
    Some(client)
}
