//! A context that is nearly full may end at any turn, so its summary and ledger go into a plain file.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use weir_hash::sha256;
use weir_session::{Level, MAIN_AGENT, Session};
use weir_store::{SessionKey, Store};

use crate::log_failure;

/// An id is the client's text, so only its harmless characters reach the file system unescaped.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub(super) fn leave_if_critical(store: &Store, key: &SessionKey, session: &Session) {
    let is_critical = |id| session.context_usage(Some(id)).level == Level::Critical;
    if !session.open_agents().chain([MAIN_AGENT]).any(is_critical) {
        return;
    }
    let mut summary = session.summary(&key.id);
    summary.agents.retain(|agent| agent.open);
    let mut breadcrumb = json!(summary);
    breadcrumb["ledger"] = json!(session.ledger);
    let written = store.write_breadcrumb(&file_name(key), format!("{breadcrumb:#}\n").as_bytes());
    log_failure("write a breadcrumb", written);
}

fn file_name(key: &SessionKey) -> String {
    let escape = |text| utf8_percent_encode(text, ESCAPED).to_string();
    let owner = key.caller.as_deref().map(|caller| escape(caller) + "@").unwrap_or_default();
    let name = owner + &escape(&key.id);
    if name.len() <= 200 { name + ".json" } else { hex::encode(sha256(name)) + ".json" }
}
