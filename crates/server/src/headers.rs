//! Weir's own headers, beside the transport's helpers for standard ones.

use http::{HeaderMap, HeaderName, HeaderValue};
use weir_pipeline::{Decision, ReceiptId};
use weir_session::Level;
pub(crate) use weir_transport::headers::*;

pub(crate) const ABOUT: HeaderName = HeaderName::from_static("weir-about");
pub(crate) const AGENT: HeaderName = HeaderName::from_static("weir-agent");
pub(crate) const AGENT_TYPE: HeaderName = HeaderName::from_static("weir-agent-type");
const DECISION: HeaderName = HeaderName::from_static("weir-decision");
pub(crate) const INTENT: HeaderName = HeaderName::from_static("weir-intent");
pub(crate) const KEY: HeaderName = HeaderName::from_static("weir-key");
pub(crate) const LEVEL: HeaderName = HeaderName::from_static("weir-level");
pub(crate) const MODE: HeaderName = HeaderName::from_static("weir-mode");
pub(crate) const NEXT: HeaderName = HeaderName::from_static("weir-next");
pub(crate) const NOTICE: HeaderName = HeaderName::from_static("weir-notice");
pub(crate) const PARENT: HeaderName = HeaderName::from_static("weir-parent");
pub(crate) const POLICY: HeaderName = HeaderName::from_static("weir-policy");
pub(crate) const READ_URL: HeaderName = HeaderName::from_static("weir-read-url");
const RECEIPT: HeaderName = HeaderName::from_static("weir-receipt");
pub(crate) const REFUSAL: HeaderName = HeaderName::from_static("weir-refusal");
pub(crate) const SESSION: HeaderName = HeaderName::from_static("weir-session");
pub(crate) const TOKEN: HeaderName = HeaderName::from_static("weir-token");

pub(crate) fn set_level(headers: &mut HeaderMap, level: Option<Level>) {
    if let Some(level) = level {
        headers.insert(LEVEL, HeaderValue::from_static(level.as_str()));
    }
}

/// Names the receipt, and the decision if it is known.
pub(crate) fn set_receipt(headers: &mut HeaderMap, receipt: ReceiptId, decision: Option<Decision>) {
    headers.insert(RECEIPT, value(receipt));
    if let Some(decision) = decision {
        headers.insert(DECISION, HeaderValue::from_static(decision.as_str()));
    }
}
