//! What the suites share: a home for Weir, its process, its peers and things to send through it.

mod client;
pub(crate) mod codings;
mod dialects;
mod events;
mod grep;
mod home;
pub(crate) mod pages;
mod provider;
mod raw;
mod relay;
pub(crate) mod rpc;
pub(crate) mod samples;
mod server;
mod upstream;

use std::time::Duration;

use serde_json::Value;

pub(crate) use self::client::{Call, Client, Reply, next_bytes};
pub(crate) use self::dialects::{Dialect, history, result_in, usage};
pub(crate) use self::events::{EVENT_STREAM, Events, event};
pub(crate) use self::home::{CAP, Home, ITEMS, Run};
pub(crate) use self::provider::{MESSAGES, Provider};
pub(crate) use self::raw::{Peer, Script};
pub(crate) use self::relay::Relay;
pub(crate) use self::server::{Weir, terminate};
pub(crate) use self::upstream::Upstream;

/// Only a failing test waits this long, so it can be generous to a busy machine.
const PATIENCE: Duration = Duration::from_secs(20);

/// Awaits an event, and fails the test instead of hanging if it never comes.
pub(crate) async fn within<T>(event: &str, future: impl Future<Output = T>) -> T {
    let outcome = tokio::time::timeout(PATIENCE, future).await;
    outcome.unwrap_or_else(|_| panic!("gave up waiting for {event}"))
}

/// Asserts that `actual` has every member of `expected`, at any depth. It may have more.
#[track_caller]
pub(crate) fn assert_includes(actual: &Value, expected: &Value) {
    fn includes(actual: &Value, expected: &Value) -> bool {
        match expected.as_object() {
            Some(members) => members.iter().all(|(key, value)| includes(&actual[key], value)),
            None => actual == expected,
        }
    }
    assert!(includes(actual, expected), "{actual:#}\ndoes not include\n{expected:#}");
}

#[track_caller]
pub(crate) fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}
