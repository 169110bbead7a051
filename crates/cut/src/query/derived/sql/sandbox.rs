//! Runs one statement on an empty database in memory, where it can do nothing but read.

use std::ops::ControlFlow;
use std::sync::Arc;

use rusqlite::config::DbConfig;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, ffi};

use super::budget::{Budget, MAX_HEAP_BYTES};
use super::functions;
use super::vtab::{Relation, with_relations};
use crate::interrupt::Interrupt;
use crate::table::unique_names;

/// The instructions between two looks at the budget.
const CHECK_INTERVAL: i32 = 16;

/// The most bytes in one string, blob or sorted row.
const MAX_VALUE_BYTES: i32 = 2 << 20;

/// Each compiled pattern takes memory that SQLite does not count.
const MAX_PATTERNS: usize = 8;

#[derive(Debug, thiserror::Error)]
pub(super) enum SqlError {
    #[error("sql takes one SELECT statement, which can only read")]
    NotSelect,
    #[error("The statement needs too much memory. Group or sort fewer rows, or add LIMIT")]
    OutOfMemory,
    #[error("A statement may use REGEXP up to {MAX_PATTERNS} times")]
    TooManyPatterns,
    #[error("SQLite says: {0}")]
    Sqlite(String),
}

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            rusqlite::Error::MultipleStatement => Self::NotSelect,
            rusqlite::Error::SqlInputError { msg, .. } => Self::Sqlite(msg),
            _ => match error.sqlite_error_code() {
                Some(ErrorCode::AuthorizationForStatementDenied) => Self::NotSelect,
                Some(ErrorCode::OperationInterrupted | ErrorCode::OutOfMemory) => Self::OutOfMemory,
                _ => Self::Sqlite(error.to_string()),
            },
        }
    }
}

/// Gives `visit` the names and the values of each row of the answer, until it breaks. After an
/// interrupt, the outcome has no meaning.
pub(super) fn run(
    statement: &str,
    relations: &[(&str, &dyn Relation)],
    interrupt: &Interrupt,
    visit: impl FnMut(&[String], &[ValueRef<'_>]) -> ControlFlow<()>,
) -> Result<(), SqlError> {
    let budget = Arc::new(Budget::start(interrupt));
    with_relations(open(Arc::clone(&budget))?, relations, &budget, |db| {
        select(db, statement, visit)
    })?
}

fn open(budget: Arc<Budget>) -> rusqlite::Result<Connection> {
    let mut db = Connection::open_in_memory()?;
    db.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA query_only = ON")?;
    // Otherwise a misspelled "column" is silently a string.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    for (limit, most) in [
        (Limit::SQLITE_LIMIT_ATTACHED, 0),
        (Limit::SQLITE_LIMIT_CTES, 100),
        (Limit::SQLITE_LIMIT_EXPR_DEPTH, 100),
        (Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES),
        (Limit::SQLITE_LIMIT_LIKE_PATTERN_LENGTH, 256),
        (Limit::SQLITE_LIMIT_VDBE_OP, 20_000),
        (Limit::SQLITE_LIMIT_WORKER_THREADS, 0),
    ] {
        db.set_limit(limit, most)?;
    }
    disable_substitution(&db);
    functions::register(&db, Arc::clone(&budget))?;
    db.progress_handler(CHECK_INTERVAL, Some(move || budget.is_spent()))?;
    db.authorizer(Some(authorize))?;
    Ok(db)
}

/// Two of SQLite's optimizations copy a subquery's expressions into each place that names them. In
/// nested subqueries that takes exponential memory, before the statement first looks at its budget.
#[expect(unsafe_code, reason = "rusqlite does not wrap this switch")]
fn disable_substitution(db: &Connection) {
    const QUERY_FLATTENER: u64 = 0x1;
    const PUSH_DOWN: u64 = 0x1000;
    // SAFETY: This operation takes an open connection and a 64-bit mask, and changes only that connection.
    unsafe {
        ffi::sqlite3_test_control(
            ffi::SQLITE_TESTCTRL_OPTIMIZATIONS,
            db.handle(),
            QUERY_FLATTENER | PUSH_DOWN,
        );
    }
}

fn authorize(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Select | AuthAction::Recursive | AuthAction::Read { .. } => {
            Authorization::Allow
        }
        AuthAction::Function { function_name } if functions::is_allowed(function_name) => {
            Authorization::Allow
        }
        _ => Authorization::Deny,
    }
}

fn select(
    db: &Connection,
    text: &str,
    mut visit: impl FnMut(&[String], &[ValueRef<'_>]) -> ControlFlow<()>,
) -> Result<(), SqlError> {
    let mut statement = db.prepare(text)?;
    if statement.column_count() == 0 || !statement.readonly() || statement.is_explain() != 0 {
        return Err(SqlError::NotSelect);
    }
    limit_values(db, text)?;
    let names = unique_names(statement.column_names().map(str::to_owned));
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let values: Vec<_> =
            (0..names.len()).map(|at| row.get_ref(at)).collect::<Result<_, _>>()?;
        if visit(&names, &values).is_break() {
            break;
        }
    }
    Ok(())
}

/// SQLite looks at the budget only when it loops, and every instruction up to then may make a value.
/// So the more instructions a statement has, the shorter its values must be.
fn limit_values(db: &Connection, text: &str) -> Result<(), SqlError> {
    let mut program = db.prepare(&format!("EXPLAIN {text}"))?;
    let mut instructions = program.query([])?;
    let (mut count, mut patterns) = (1, 0);
    while let Some(instruction) = instructions.next()? {
        // A column of `items` or `lines` looks at the budget itself.
        count += i64::from(instruction.get_ref("opcode")? != ValueRef::Text(b"VColumn"));
        patterns += usize::from(instruction.get_ref("p4")? == ValueRef::Text(b"regexp(2)"));
    }
    let share = i32::try_from(MAX_HEAP_BYTES / count).unwrap_or(i32::MAX);
    db.set_limit(Limit::SQLITE_LIMIT_LENGTH, share.min(MAX_VALUE_BYTES))?;
    if patterns > MAX_PATTERNS { Err(SqlError::TooManyPatterns) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_statement_lets_another_run_and_stops_at_its_interrupt() {
        let endless =
            "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c";
        let (interrupt, (started, running)) = (Interrupt::default(), std::sync::mpsc::channel());
        std::thread::scope(|scope| {
            let first = scope.spawn(|| {
                let mut started = Some(started);
                run(endless, &[], &interrupt, |_, _| {
                    started.take();
                    ControlFlow::Continue(())
                })
            });
            let _: Result<(), _> = running.recv();
            run("SELECT 1", &[], Interrupt::never(), |_, _| ControlFlow::Continue(())).unwrap();
            interrupt.set();
            assert!(first.join().unwrap().is_err());
        });
    }
}
