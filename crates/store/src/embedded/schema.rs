//! The database's formats.
//!
//! An upgrade leaves older processes running, such as the route of an agent in mid-conversation. So a
//! database keeps its format until an operator migrates it, and only a new one starts at the newest.

use rusqlite::{Connection, Transaction};

use crate::error::{Result, StoreError};

pub(super) const FORMAT: u32 = 2;

/// The first format in which a form may be compressed.
pub(super) const COMPRESSED_FORMS: u32 = 2;

/// Step `n` takes a store from format `n` to the next. A released step never changes.
const MIGRATIONS: [&str; FORMAT as usize] =
    [include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

const LIMITS: &str = include_str!("migrations/1-limits.sql");

pub(super) fn format(db: &Connection) -> rusqlite::Result<u32> {
    db.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Whether this release can use the database as it is. Fails if it never could.
pub(super) fn is_usable(db: &Connection) -> Result<bool> {
    match format(db)? {
        0 => Ok(false),
        1 => Ok(db.column_exists(None, "totals", "form_bytes")?),
        found if found > FORMAT => Err(StoreError::NewerFormat { found, supported: FORMAT }),
        _ => Ok(true),
    }
}

/// Changes as little as makes the database usable.
pub(super) fn make_usable(db: &Transaction<'_>) -> Result<()> {
    let is_new = format(db)? == 0;
    if is_new {
        raise(db, 1)?;
    }
    if !is_usable(db)? {
        db.execute_batch(LIMITS)?;
    }
    if is_new { raise(db, FORMAT) } else { Ok(()) }
}

/// Takes each step up to the format `target`.
pub(super) fn raise(db: &Transaction<'_>, target: u32) -> Result<()> {
    for from in format(db)?..target {
        db.execute_batch(MIGRATIONS[from as usize])?;
        db.pragma_update(None, "user_version", from + 1)?;
    }
    Ok(())
}
