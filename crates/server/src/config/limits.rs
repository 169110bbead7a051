//! The bound on every size and wait.

use std::fmt;
use std::num::{NonZeroU32, NonZeroU64};
use std::time::Duration;

use jiff::SpanRelativeTo;
use jiff::fmt::friendly::SpanParser;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer};
use weir_gate::GateConfig;
use weir_settings::{ByteSize, Place};
use weir_store::Retention;

/// Ten years, which is short enough that adding it to a clock cannot overflow.
const MAX_DURATION: Duration = Duration::from_hours(3650 * 24);

/// Bounds on sizes and waits. No limit can be zero.
#[serde_with::apply(
    u64 => #[serde(deserialize_with = "size")],
    Duration => #[serde(deserialize_with = "duration")],
)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// The most decoded bytes read of one result.
    pub result_bytes: u64,
    /// The largest message held whole in memory.
    pub message_bytes: u64,
    /// The size of all stored results together.
    pub store_bytes: u64,
    /// The size of all first forms together, as they are stored.
    pub forms_bytes: u64,
    /// The memory that all bodies in flight share. Bodies spill to the disk beyond it.
    pub in_flight_bytes: u64,
    /// The disk space that all bodies in flight share.
    pub spool_bytes: u64,
    /// The most open connections to each port.
    pub connections: NonZeroU32,
    /// The most requests that await their answer.
    pub requests: NonZeroU32,
    /// The size at which the receipts' file is rotated.
    pub receipts_bytes: u64,
    /// How long a result is kept after it was last read.
    pub result_ttl: Duration,
    /// The wait for a connection to an upstream.
    pub connect_timeout: Duration,
    /// The wait for an upstream's response headers.
    pub response_timeout: Duration,
    /// The wait between two chunks of a body.
    pub idle_timeout: Duration,
    /// Takes the place of those two waits for a model's provider.
    pub turn_timeout: Duration,
    /// The wait for the whole of a body that Weir holds.
    pub body_timeout: Duration,
    /// The wait for a client that has stopped reading.
    pub send_timeout: Duration,
    /// The wait for a client's request head.
    pub header_timeout: Duration,
    /// How long an event stream is still read after it has passed its cap.
    pub stream_timeout: Duration,
    /// How long one query may take, its waits included.
    pub query_timeout: Duration,
    /// How long an idle session lasts.
    pub session_ttl: Duration,
    /// The most sessions in the store.
    pub sessions: NonZeroU64,
    /// The wait for requests in flight at shutdown.
    pub drain_timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        const CONCURRENCY: NonZeroU32 = NonZeroU32::new(4096).expect("it is not zero");
        let retention = Retention::default();
        Self {
            result_bytes: 1 << 30,
            message_bytes: 64 << 20,
            store_bytes: retention.bytes,
            forms_bytes: retention.forms_bytes,
            in_flight_bytes: retention.in_flight_bytes,
            spool_bytes: retention.spool_bytes,
            connections: CONCURRENCY,
            requests: CONCURRENCY,
            body_timeout: Duration::from_mins(30),
            send_timeout: Duration::from_mins(5),
            receipts_bytes: 64 << 20,
            result_ttl: retention.ttl,
            connect_timeout: Duration::from_secs(10),
            response_timeout: Duration::from_mins(5),
            idle_timeout: Duration::from_mins(5),
            turn_timeout: Duration::from_mins(30),
            header_timeout: Duration::from_secs(30),
            stream_timeout: Duration::from_secs(10),
            query_timeout: GateConfig::DEFAULT_QUERY_TIMEOUT,
            session_ttl: retention.session_ttl,
            sessions: NonZeroU64::new(retention.sessions).unwrap_or(NonZeroU64::MIN),
            drain_timeout: Duration::from_secs(25),
        }
    }
}

impl Limits {
    /// The limits for a model's provider, which may think for long before it says anything. Unless
    /// the file at `place` sets `turn_timeout`, any general wait that it sets applies here too.
    pub(super) fn for_providers(self, place: Place<'_>) -> Self {
        let wait = |key, general| {
            let is_general = place.key(key).exists() && !place.key("turn_timeout").exists();
            if is_general { general } else { self.turn_timeout }
        };
        Self {
            response_timeout: wait("response_timeout", self.response_timeout),
            idle_timeout: wait("idle_timeout", self.idle_timeout),
            ..self
        }
    }

    /// The limits that the store enforces.
    pub fn retention(&self) -> Retention {
        Retention {
            bytes: self.store_bytes,
            ttl: self.result_ttl,
            forms_bytes: self.forms_bytes,
            sessions: self.sessions.get(),
            session_ttl: self.session_ttl,
            in_flight_bytes: self.in_flight_bytes,
            spool_bytes: self.spool_bytes,
        }
    }
}

fn zero_error<E: de::Error>() -> E {
    E::custom("a limit cannot be zero; raise it, or remove the key to get its default")
}

fn size<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    match ByteSize::deserialize(deserializer)? {
        ByteSize(0) => Err(zero_error()),
        ByteSize(bytes) => Ok(bytes),
    }
}

fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    match deserializer.deserialize_any(DurationVisitor)? {
        Duration::ZERO => Err(zero_error()),
        duration if duration > MAX_DURATION => {
            Err(de::Error::custom("this duration is too long; write at most `3650d`"))
        }
        duration => Ok(duration),
    }
}

struct DurationVisitor;

impl Visitor<'_> for DurationVisitor {
    type Value = Duration;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a duration such as `500ms` or `30s`")
    }

    fn visit_u64<E>(self, seconds: u64) -> Result<Duration, E> {
        Ok(Duration::from_secs(seconds))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Duration, E> {
        parse_duration(text).ok_or_else(|| {
            E::custom(format_args!(
                "`{text}` is not a duration; write a whole number and one of ms, s, m, h or d"
            ))
        })
    }
}

/// Parses a bare number of seconds, or jiff's friendly format in any letter case and spacing.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
    if let Ok(seconds) = text.parse() {
        return Some(Duration::from_secs(seconds));
    }
    // jiff limits the digits of a number, leading zeros included.
    let zeros = text.bytes().take_while(|&byte| byte == b'0').count();
    let text = &text[zeros.saturating_sub(1)..];
    // Days are the largest unit. `to_duration` itself refuses months and years.
    let span = SpanParser::new().parse_span(text).ok().filter(|span| span.get_weeks() == 0)?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}
