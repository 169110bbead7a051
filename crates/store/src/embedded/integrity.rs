//! Finds damage in the database.
//!
//! SQLite checks the structure of its pages, but not the last page of a long value. Such values are
//! JSON here, in which a NUL shows a zeroed page, or frames that end in a checksum.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Error, Result, Row, ffi};

use super::connection;
use crate::compression::Codec;

/// A database up to this size is read through at every check.
pub(super) const ROUTINE_CHECK_BYTES: u64 = 8 << 20;

/// The caller has just used the database, so any lock is brief.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

const FIND_ZEROS: &str = "SELECT 1 FROM (
    SELECT form AS json FROM forms UNION ALL SELECT document FROM sessions
    UNION ALL SELECT record FROM results UNION ALL SELECT cursor FROM bookmarks
) WHERE instr(CAST(json AS BLOB), x'00')
UNION ALL SELECT 1 FROM forms WHERE substr(compressed, -8) = zeroblob(8)";

const ZEROED: &str = "a stored value has been overwritten with zeros";

/// Reads all of the database at `path`. A connection of its own has no cached pages to hide damage,
/// and holds up no other call.
pub(super) fn check(path: &Path) -> Result<()> {
    let db = connection::connect(path)?;
    db.busy_timeout(BUSY_TIMEOUT)?;
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict != "ok" {
        return Err(corrupt(verdict.lines().last().unwrap_or_default()));
    }
    let has_zeros = db.prepare(FIND_ZEROS)?.exists([])?;
    if has_zeros { Err(corrupt(ZEROED)) } else { Ok(()) }
}

/// The form in `column`, which holds its text or its frame.
pub(super) fn form(row: &Row<'_>, column: usize, codec: &mut Codec) -> Result<String> {
    let form = codec.decompress(row.get_ref(column)?.as_bytes()?.to_vec());
    form.filter(|text| !text.ends_with('\0')).ok_or_else(|| corrupt("a stored form is unreadable"))
}

fn corrupt(cause: &str) -> Error {
    Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(cause.to_owned()))
}
