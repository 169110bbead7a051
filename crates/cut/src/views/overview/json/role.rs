//! What a field is for, as far as its key says.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::log::LineKind;
use crate::log::classify::classify;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// What people call the item.
    Name,
    /// What programs call it.
    Id,
    State,
    /// A state in which `false` is a failure.
    Success,
    Message,
    Error,
    Time,
    /// An object or a list that holds the item's name, author or substance.
    Core,
    /// The same, unless the item has a name of its own.
    Details,
    /// The header of a table.
    Columns,
    /// Leads to the tool's own next page.
    Cursor,
    /// Of use only to a program.
    Internal,
    #[default]
    Other,
}

/// Keys in lower case, with only their letters.
const KEYS: &[(Role, &str)] = &[
    (
        Role::Name,
        "name title number key login username displayname fullname tagname path file filename \
        filepath subject summary version test nodeid label ruleid celltype instance job line",
    ),
    (Role::Id, "id uid uuid sha oid iid hash ref type kind"),
    (
        Role::State,
        "state status conclusion level levelname lvl severity result outcome action phase \
        health reason statuscode outputtype",
    ),
    (Role::Success, "ok success passed healthy ready"),
    (Role::Message, "message msg output log rendered event"),
    (
        Role::Error,
        "error err errors exception ename evalue traceback stacktrace stack failure \
        failuremessages lasterror",
    ),
    (Role::Time, "time timestamp ts date datetime created updated"),
    (Role::Core, "user author metric commit node source value values"),
    (Role::Details, "metadata fields properties attributes labels"),
    (Role::Columns, "columns cols header headers"),
    (
        Role::Cursor,
        "next after continue hasmore pageinfo pagination paging nextlink nexturl nextpage",
    ),
    (
        Role::Internal,
        "gravatarid etag integrity checksum signature links selflink managedfields \
        resourceversion verification",
    ),
];

/// The starts of the states that tell of a failure, in lower case.
const FAILED: &[&str] = &[
    "fail",
    "err",
    "fatal",
    "panic",
    "crit",
    "emerg",
    "severe",
    "timed",
    "timeout",
    "crash",
    "unhealthy",
    "broken",
    "firing",
    "build-fail",
];

static ROLES: LazyLock<FxHashMap<&[u8], Role>> = LazyLock::new(|| {
    let keys = |&(role, keys): &(Role, &'static str)| {
        keys.split_whitespace().map(move |key| (key.as_bytes(), role))
    };
    KEYS.iter().flat_map(keys).collect()
});

impl Role {
    pub(super) fn of(key: &[u8]) -> Self {
        let (mut letters, mut len) = ([0; 24], 0);
        for byte in key.iter().take(letters.len()).filter(|byte| byte.is_ascii_alphabetic()) {
            letters[len] = byte.to_ascii_lowercase();
            len += 1;
        }
        let ends = |endings: &[&str]| endings.iter().any(|it| key.ends_with(it.as_bytes()));
        match ROLES.get(&letters[..len]) {
            _ if ends(&["node_id", "nodeId"]) => Self::Internal,
            Some(&role) => role,
            None if ends(&["_at", "At", "_time", "Time", "_date", "Date", "stamp"]) => Self::Time,
            None if ends(&["ursor", "_token", "Token"]) => Self::Cursor,
            None if ends(&["_id", "Id", "ID"]) => Self::Id,
            None => Self::Other,
        }
    }

    /// Whether a field of this role tells of a failure by holding `text`.
    #[inline]
    pub(super) fn reports_failure(self, text: &[u8]) -> bool {
        let starts = |word: &&str| {
            text.first().is_some_and(|first| first | 0x20 == word.as_bytes()[0])
                && text.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
        };
        match self {
            Self::State => {
                matches!(text, [b'5', b'0'..=b'9', b'0'..=b'9'])
                    || text == b"down"
                    || FAILED.iter().any(starts)
            }
            Self::Id => text == b"error",
            Self::Success => text == b"false",
            Self::Error => !matches!(text, b"" | b"null" | b"false" | b"0"),
            _ => false,
        }
    }
}

/// Whether a log's `message`, which is still escaped, reads like a failure.
pub(super) fn is_complaint(message: &[u8]) -> bool {
    let start = &message[..message.len().min(200)];
    let (kind, _) = classify(start.strip_suffix(br"\n").unwrap_or(start));
    kind.is_failure() || kind == LineKind::Complaint
}
