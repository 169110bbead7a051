//! Shows a [`Relation`] to SQLite as a virtual table, which is scanned and never stored.

#![expect(unsafe_code, reason = "SQLite's interface for virtual tables is one of C structs")]

use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use rusqlite::types::ValueRef;
use rusqlite::vtab::{Context, Filters, IndexInfo, Module, VTab, VTabConnection, VTabCursor};
use rusqlite::{Connection, Error, Result, ffi};

use super::budget::Budget;

/// The budget is looked at before SQLite copies a text of more bytes than this.
const LARGE_TEXT: usize = 1024;

pub(super) trait Relation: Sync + RefUnwindSafe {
    fn columns(&self) -> Vec<Column>;

    /// A scan that stands before the first row.
    fn scan(&self) -> Box<dyn Scan + '_>;
}

pub(super) trait Scan {
    /// Moves to the next row, and says whether there is one.
    fn advance(&mut self) -> bool;

    /// A value of the current row, or why it cannot be read.
    fn value(&self, column: usize) -> Result<SqlValue<'_>, String>;
}

pub(super) struct Column {
    pub(super) name: String,
    /// The declared type: `NUMERIC`, `TEXT`, none, or `HIDDEN` to keep the column out of `*`.
    pub(super) declared: &'static str,
}

pub(super) enum SqlValue<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, [u8]>),
}

/// `name` as a quoted identifier, which holds any text but NUL.
pub(super) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', "\u{fffd}"))
}

/// Lets `work` use `db` with these tables, and then closes it.
pub(super) fn with_relations<T>(
    db: Connection,
    relations: &[(&str, &dyn Relation)],
    budget: &Arc<Budget>,
    work: impl FnOnce(&Connection) -> T,
) -> Result<T> {
    const MODULE: Module<VirtualTable> = Module::eponymous_only_module();
    for &(name, relation) in relations {
        // SAFETY: Only `db` keeps the reference. This function owns `db` and drops it on every path,
        // so nothing can use the reference after `relations` ends.
        let relation =
            unsafe { std::mem::transmute::<&dyn Relation, &'static dyn Relation>(relation) };
        db.create_module(name, &MODULE, Some((relation, Arc::clone(budget))))?;
    }
    let outcome = work(&db);
    drop(db);
    Ok(outcome)
}

#[repr(C)]
struct VirtualTable {
    base: ffi::sqlite3_vtab,
    relation: &'static dyn Relation,
    budget: Arc<Budget>,
}

// SAFETY: The pointers in `base` are SQLite's, which uses them only under the connection's lock.
unsafe impl Send for VirtualTable {}

// SAFETY: The struct has C's layout, and starts with a `sqlite3_vtab`.
unsafe impl VTab for VirtualTable {
    type Aux = (&'static dyn Relation, Arc<Budget>);
    type Cursor<'a> = VirtualCursor<'a>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _module: &str,
        _database: &str,
        _table: &str,
        _arguments: &[&str],
    ) -> Result<(Cow<'static, CStr>, Self)> {
        let (relation, budget) = aux.cloned().ok_or(Error::InvalidQuery)?;
        let declare = |it: &Column| format!("{} {}", identifier(&it.name), it.declared);
        let columns: Vec<_> = relation.columns().iter().map(declare).collect();
        let schema = CString::new(format!("CREATE TABLE x({})", columns.join(",")))?;
        Ok((schema.into(), Self { base: ffi::sqlite3_vtab::default(), relation, budget }))
    }

    fn best_index(&self, _: &mut IndexInfo) -> Result<bool> {
        Ok(true)
    }

    fn open(&self) -> Result<VirtualCursor<'_>> {
        let base = ffi::sqlite3_vtab_cursor::default();
        Ok(VirtualCursor { base, table: self, scan: None, index: 0 })
    }
}

#[repr(C)]
struct VirtualCursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    table: &'a VirtualTable,
    /// `None` before the first row and after the last.
    scan: Option<Box<dyn Scan + 'a>>,
    index: i64,
}

// SAFETY: The struct has C's layout, and starts with a `sqlite3_vtab_cursor`.
unsafe impl VTabCursor for VirtualCursor<'_> {
    fn filter(&mut self, _: c_int, _: Option<&CStr>, _: &Filters<'_>) -> Result<()> {
        (self.scan, self.index) = (Some(self.table.relation.scan()), -1);
        self.next()
    }

    fn next(&mut self) -> Result<()> {
        self.scan.take_if(|scan| !scan.advance());
        self.index += 1;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.scan.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> Result<()> {
        let Some((scan, column)) = self.scan.as_ref().zip(usize::try_from(column).ok()) else {
            return Ok(());
        };
        let value = scan.value(column).map_err(Error::ModuleError)?;
        context.set_result(match &value {
            SqlValue::Null => ValueRef::Null,
            SqlValue::Integer(integer) => ValueRef::Integer(*integer),
            SqlValue::Real(real) => ValueRef::Real(*real),
            SqlValue::Text(text) if text.len() > LARGE_TEXT && self.table.budget.is_spent() => {
                return Err(Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_INTERRUPT), None));
            }
            SqlValue::Text(text) => ValueRef::Text(text),
        })
    }

    fn rowid(&self) -> Result<i64> {
        Ok(self.index)
    }
}
