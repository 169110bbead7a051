//! The functions that a statement may call.
//!
//! SQLite cannot be stopped within a function, and a few of its own take quadratic time on long
//! strings. Those that statements often need are replaced here, and the others are refused.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Error, Result};

use super::budget::Budget;
use crate::query::pattern::{self, Pattern};
use crate::table::MAX_ROW_BYTES;

/// These reach outside the database, would differ from page to page, or take quadratic time.
const REFUSED: &[&str] = &[
    "fts3_tokenizer",
    "json_patch",
    "jsonb_patch",
    "load_extension",
    "random",
    "randomblob",
    "sqlite_log",
    "unhex",
];

pub(super) fn is_allowed(name: &str) -> bool {
    !REFUSED.iter().any(|refused| name.eq_ignore_ascii_case(refused))
}

pub(super) fn register(db: &Connection, budget: Arc<Budget>) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    db.create_scalar_function("regexp", 2, flags, move |call| {
        let Some([written, text]) = texts(call) else { return Ok(None) };
        let compile = |_: ValueRef<'_>| {
            budget.between_turns(|| {
                pattern::accept(&written).map(|it| Pattern::new(&it, &budget.interrupt))
            })
        };
        let (pattern, text) = (call.get_or_create_aux(0, compile)?, text.as_bytes());
        let search = || pattern.is_match(text);
        Ok(Some(if pattern.is_quick_on(text) { search() } else { budget.between_turns(search) }))
    })?;
    db.create_scalar_function("instr", 2, flags, |call| {
        let position = |[text, part]: [Cow<'_, str>; 2]| {
            text.find(&*part).map_or(0, |at| text[..at].chars().fold(1_i64, |n, _| n + 1))
        };
        Ok(texts(call).map(position))
    })?;
    db.create_scalar_function("replace", 3, flags, |call| {
        let Some([text, from, to]) = texts(call) else { return Ok(None) };
        if from.is_empty() {
            return Ok(Some(text.into_owned()));
        }
        if text.matches(&*from).count().saturating_mul(to.len()) > MAX_ROW_BYTES {
            return Err(Error::UserFunctionError("string or blob too big".into()));
        }
        Ok(Some(text.replace(&*from, &to)))
    })?;
    for (name, start, end) in [("trim", true, true), ("ltrim", true, false), ("rtrim", false, true)]
    {
        db.create_scalar_function(name, 2, flags, move |call| {
            let Some([text, characters]) = texts(call) else { return Ok(None) };
            let mut set = BTreeSet::new();
            set.extend(characters.chars());
            let rest = text.trim_start_matches(|it| start && set.contains(&it));
            Ok(Some(rest.trim_end_matches(|it| end && set.contains(&it)).to_owned()))
        })?;
    }
    Ok(())
}

/// The arguments as texts, unless one is null.
fn texts<'a, const N: usize>(call: &'a Context<'_>) -> Option<[Cow<'a, str>; N]> {
    let text = |at| match call.get_raw(at) {
        ValueRef::Null => None,
        ValueRef::Integer(integer) => Some(integer.to_string().into()),
        ValueRef::Real(real) => Some(format!("{real:?}").into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
    };
    (0..N).map(text).collect::<Option<Vec<_>>>()?.try_into().ok()
}
