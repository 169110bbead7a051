//! The names and contents of all keys.
//!
//! A script may touch only keys in one slot of a cluster. So a store is divided into partitions, each
//! with its own indexes and totals, and each entry belongs to one of them by its hash. A single server
//! has one partition, whose keys are those of format 1.

use weir_hash::sha256;

use crate::ResultId;

/// Fields: `format`, `signer`, and `scanned`, which is how far the forms of format 1 have been indexed.
pub(super) const META: &str = "weir:meta";

/// Each maps a name to a value.
pub(super) const ISSUERS: &str = "weir:issuers";
pub(super) const MODES: &str = "weir:modes";

/// Fields: `value`, `expires_at`.
pub(super) fn counter(key: &str) -> String {
    format!("weir:tally:{key}")
}

/// Fields: `value`, `expires_at`.
pub(super) fn value(key: &str) -> String {
    format!("weir:note:{key}")
}

/// The slots of these hash tags are evenly spaced, so shards with equal ranges get equal shares.
const TAGS: [&str; 16] = [
    "{18}:", "{455}:", "{83}:", "{223}:", "{105}:", "{443}:", "{95}:", "{235}:", "{265}:",
    "{375}:", "{413}:", "{155}:", "{273}:", "{363}:", "{405}:", "{48}:",
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Partitions(&'static [&'static str]);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Partition(&'static str);

impl Partitions {
    pub(super) const SINGLE: Self = Self(&[""]);
    pub(super) const CLUSTER: Self = Self(&TAGS);

    pub(super) fn iter(self) -> impl ExactSizeIterator<Item = Partition> + Clone {
        self.0.iter().copied().map(Partition)
    }

    pub(super) fn of_result(self, id: ResultId) -> Partition {
        self.of_hash(&id.0)
    }

    pub(super) fn of_session(self, name: &str) -> Partition {
        self.of_hash(&sha256(name))
    }

    pub(super) fn of_hash(self, hash: &[u8]) -> Partition {
        Partition(self.0[usize::from(hash[0]) % self.0.len()])
    }
}

impl Partition {
    fn key(self, parts: &[&str]) -> String {
        ["weir:", self.0].iter().chain(parts).copied().collect()
    }

    /// Fields: `id`, which is new if the partition has been lost; the totals `bytes`, `form_bytes`,
    /// `evicted_results` and `evicted_forms`; and the forms' `epoch_at` and `epoch_bytes`.
    pub(super) fn meta(self) -> String {
        self.key(&["meta"])
    }

    /// The totals, each result's size, and the results by their last read and by their expiry. The sizes
    /// are apart from the results, so that the total survives the loss of one.
    pub(super) fn result_indexes(self) -> [String; 4] {
        ["meta", "results:size", "results:read", "results:expiry"].map(|name| self.key(&[name]))
    }

    /// The result, with the fields `record`, `annex`, `ttl` and `expires_at`; the `bytes`, `items` and `pages`
    /// that are spent; `at:KEY` cursors, `ask:REQUEST` caps and `pages:KEY` fingerprints. Then its
    /// payload, as chunks by number.
    pub(super) fn result(self, id: &str) -> [String; 2] {
        ["result:", "payload:"].map(|kind| self.key(&[kind, id]))
    }

    /// Becomes a payload when it is whole.
    pub(super) fn upload(self, name: &str) -> String {
        self.key(&["upload:", name])
    }

    /// The totals, each form's size, and the forms by their last use.
    pub(super) fn form_indexes(self) -> [String; 3] {
        ["meta", "forms:size", "forms:used"].map(|name| self.key(&[name]))
    }

    /// Fields: `form`, which in format 2 may be a zstd frame, and `result`.
    pub(super) fn form(self, id: &str) -> String {
        self.key(&["form:", id])
    }

    /// Fields: `document`, `version`, `level`, `agents`, `expires_at`, and `report:TASK` reports. A
    /// session's name is the JSON of its caller and its id.
    pub(super) fn session(self, name: &str) -> String {
        self.key(&["session:", name])
    }

    pub(super) fn sessions_by_expiry(self) -> String {
        self.key(&["sessions:expiry"])
    }

    /// The part of [`Self::sessions_by_expiry`] that has this caller.
    pub(super) fn callers_sessions(self, caller: Option<&str>) -> String {
        // Format 1 spelled the caller with Lua's JSON encoder, which escapes a slash.
        self.key(&["sessions:expiry:", &serde_json::json!(caller).to_string().replace('/', "\\/")])
    }

    pub(super) fn sessions_by_due(self) -> String {
        self.key(&["sessions:due"])
    }
}
