//! Finds damage in the database.
//!
//! SQLite checks the structure of its pages, but not the last page of a long value. Such values are
//! JSON here, so a NUL in one shows a zeroed page.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Error, Result, Row, ffi};

use super::connection;

/// A database up to this size is read through at every check.
pub(super) const ROUTINE_CHECK_BYTES: u64 = 8 << 20;

/// The caller has just used the database, so any lock is brief.
const BUSY_TIMEOUT: Duration = Duration::from_secs(1);

const FIND_ZEROS: &str = "SELECT 1 FROM (
    SELECT form AS json FROM forms UNION ALL SELECT document FROM sessions
    UNION ALL SELECT record FROM results UNION ALL SELECT cursor FROM bookmarks
) WHERE instr(CAST(json AS BLOB), x'00')";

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

/// The JSON text in `column`.
pub(super) fn json(row: &Row<'_>, column: usize) -> Result<String> {
    let text: String = row.get(column)?;
    if text.ends_with('\0') { Err(corrupt(ZEROED)) } else { Ok(text) }
}

fn corrupt(cause: &str) -> Error {
    Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(cause.to_owned()))
}
