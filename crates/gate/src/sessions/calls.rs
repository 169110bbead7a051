//! A session's tool calls: its budget of calls, its breaker and its cost.

use std::time::Duration;

use jiff::Timestamp;
use weir_hash::{Sha256, sha256};
use weir_session::{MAIN_AGENT, Refusal, ToolCall};
use weir_store::SessionKey;
use weir_wire::provider::Usage;

use super::Sessions;
use crate::call::Call;
use crate::{log_failure, to_json};

impl Sessions<'_> {
    /// Counts a call, or refuses it. Returns the fingerprint by which the breaker tells this call from
    /// others, which covers the tool and each of the `request_parts`.
    ///
    /// A failure of the store refuses no call, since the result is capped in any case.
    pub fn count_call(
        self,
        key: &SessionKey,
        call: &Call,
        request_parts: &[impl AsRef<[u8]>],
    ) -> Result<String, Refusal> {
        let named = Sha256::new().chain_update(to_json(&(&call.route, &call.tool)));
        let hash = request_parts.iter().map(sha256).fold(named, Sha256::chain_update);
        let fingerprint = hex::encode(&hash.finalize()[..16]);
        let counted =
            self.update(key, |session| session.call(tool_call(call, &fingerprint), &self.rules()));
        log_failure("change a session", counted).transpose().map(|_| fingerprint)
    }

    /// Tells the breaker what a counted call came to. `result` is the same for the same outcome.
    pub fn record_call_result(
        self,
        key: &SessionKey,
        call: &Call,
        fingerprint: &str,
        result: &str,
        failed: bool,
    ) {
        let recorded = self.update(key, |session| {
            session.call_result(tool_call(call, fingerprint), result, failed, Timestamp::now());
        });
        log_failure("change a session", recorded);
    }

    pub fn add_cost(self, key: &SessionKey, usd: f64) {
        let added = self.update(key, |session| session.add_cost(Some(usd), Timestamp::now()));
        log_failure("add to a session's cost", added);
    }

    pub(crate) fn add_extraction(
        self,
        key: &SessionKey,
        tokens: Usage,
        usd: Option<f64>,
        time: Duration,
    ) {
        let tokens = (tokens.all_input(), tokens.output);
        let added =
            self.update(key, |session| session.add_extraction(tokens, usd, time, Timestamp::now()));
        log_failure("add to a session's totals", added);
    }
}

fn tool_call<'a>(call: &'a Call, fingerprint: &'a str) -> ToolCall<'a> {
    ToolCall { agent: call.agent.as_deref().unwrap_or(MAIN_AGENT), tool: &call.tool, fingerprint }
}
