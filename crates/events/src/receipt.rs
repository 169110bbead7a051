//! The envelope around an event: its id, its time, and the policy and mode in force.

use std::fmt;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use weir_policy::{Digest, Mode, Policy};

use crate::event::Event;

#[derive(Serialize)]
pub struct Receipt<'a> {
    v: u8,
    #[serde(rename = "event")]
    pub(crate) name: &'static str,
    pub id: ReceiptId,
    #[serde(serialize_with = "to_the_millisecond")]
    time: Timestamp,
    weir: &'static str,
    #[serde(flatten)]
    pub(crate) scope: &'a Scope,
    /// No `weir serve` has counted the event in its own metrics.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    from_command: bool,
    #[serde(flatten)]
    pub event: Event,
}

impl<'a> Receipt<'a> {
    pub(crate) fn new(id: ReceiptId, scope: &'a Scope, from_command: bool, event: Event) -> Self {
        let weir = env!("CARGO_PKG_VERSION");
        Self {
            v: 1,
            name: event.name(),
            id,
            time: Timestamp::now(),
            weir,
            scope,
            from_command,
            event,
        }
    }
}

impl fmt::Debug for Receipt<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} receipt {}", self.name, self.id)
    }
}

/// Joins a response to its receipt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReceiptId([u8; 16]);

impl ReceiptId {
    pub fn random() -> Self {
        Self(rand::random())
    }
}

impl fmt::Display for ReceiptId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(hex::Buffer::<16>::new().format(&self.0))
    }
}

impl Serialize for ReceiptId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Names a policy in receipts and reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PolicyIdentity {
    pub name: String,
    pub version: String,
    pub digest: Digest,
}

impl From<&Policy> for PolicyIdentity {
    fn from(policy: &Policy) -> Self {
        let (name, version) = (policy.name().to_owned(), policy.version().to_owned());
        Self { name, version, digest: *policy.digest() }
    }
}

/// The policy and the mode that events are recorded under. Every receipt and every series repeats
/// them, so they are formatted once.
#[derive(Debug, Serialize)]
pub(crate) struct Scope {
    #[serde(rename = "policy")]
    policy_json: Box<RawValue>,
    pub(crate) mode: Mode,
    #[serde(skip)]
    pub(crate) policy: PolicyIdentity,
    #[serde(skip)]
    digest_label: String,
}

impl Scope {
    pub(crate) fn new(policy: &Policy, mode: Mode) -> Self {
        Self::of(policy.into(), mode)
    }

    pub(crate) fn of(policy: PolicyIdentity, mode: Mode) -> Self {
        let policy_json = to_raw_value(&policy).expect("a policy's identity has only string keys");
        Self { policy_json, mode, digest_label: policy.digest.to_string(), policy }
    }

    /// The digest and the mode, which are the first two labels of a series.
    pub(crate) fn labels(&self) -> [&str; 2] {
        [&self.digest_label, self.mode.as_str()]
    }
}

fn to_the_millisecond<S: Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
    serializer.serialize_str(&PRINTER.timestamp_to_string(time))
}
