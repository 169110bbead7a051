//! The `sql` query: one `SELECT` over the tables `items` and `lines`.
//!
//! Nothing is loaded. [`relations`] read the source in place, [`vtab`] shows them to SQLite, and
//! [`sandbox`] runs the statement within a [`budget`].

mod budget;
mod functions;
mod relations;
mod sandbox;
mod vtab;

use std::fmt::Write;
use std::ops::ControlFlow;

use rusqlite::types::ValueRef;
use weir_json::Tree;

use self::relations::{JsonItems, Lines};
use self::vtab::{Relation, identifier};
use super::window::Window;
use crate::layout::{Part, Shape};
use crate::page::Draft;
use crate::pager::Pager;
use crate::query::not_json::why_not_json;
use crate::request::{BadQuery, Query};
use crate::table::{MAX_ROW_BYTES, Table, list_names};
use crate::text::{Text, quoted};

/// `lines` reads `part`, and `items` reads the table, or else the entries of the JSON.
pub(super) fn answer(
    pager: Pager<'_>,
    part: &Part,
    (table, json): (Option<&Table<'_>>, Option<(Tree<'_>, &Part)>),
    query: &Query,
    mut window: Window<'_>,
) -> Result<Draft, BadQuery> {
    let json = json.filter(|_| table.is_none()).map(|(tree, part)| JsonItems::new(tree, part));
    let items = table.map(|it| it as &dyn Relation).or(json.as_ref().map(|it| it as _));
    let is_text = pager.layout.main.shape == Shape::Text;
    let bad = |cause: &str| explain(cause, items, is_text.then_some(pager.source), query);
    if let Some((name, _)) = query.parts().find(|(name, _)| !["sql", "select"].contains(name)) {
        return Err(bad(&format!("sql combines only with select, and not with {name}")));
    }

    // These are the lines that the query `lines` reads.
    let lines = Lines(match query.select.as_deref() {
        _ if part.is_text() => part.as_text(pager.source),
        None | Some("") => Text::Plain(pager.source),
        Some(_) => Text::Plain(&pager.source[part.start - 1..=part.end]),
    });
    let mut relations: Vec<(_, &dyn Relation)> = vec![("lines", &lines)];
    relations.extend(items.map(|items| ("items", items)));

    let mut is_oversized = false;
    let statement = query.sql.as_deref().unwrap_or_default();
    sandbox::run(statement, &relations, pager.interrupt, |names, values| {
        let size = |value: &ValueRef<'_>| value.as_bytes().map_or(0, <[u8]>::len);
        is_oversized = values.iter().map(size).sum::<usize>() > MAX_ROW_BYTES;
        if is_oversized { ControlFlow::Break(()) } else { window.push(|| object(names, values)) }
    })
    .map_err(|error| bad(&error.to_string()))?;
    if is_oversized {
        return Err(bad("A row of the answer is over 2 MiB. Select less, or use substr()"));
    }
    Ok(window.rows_page())
}

/// An error that tells of the tables, with a statement that works on them. `text` is the result, if
/// that is not JSON.
fn explain(
    cause: &str,
    items: Option<&dyn Relation>,
    text: Option<&[u8]>,
    query: &Query,
) -> BadQuery {
    let (tables, example) = if let Some(columns) = items.map(Relation::columns) {
        let names = list_names(columns.iter().map(|column| column.name.as_str()));
        let first = columns.iter().map(|column| &column.name).find(|name| name.len() < 64);
        let first = first.map_or("*".to_owned(), |name| identifier(name));
        let tables = format!("The tables are items({names}) and lines(n, text)");
        (tables, format!("SELECT {first} FROM items LIMIT 10"))
    } else {
        let why = text.and_then(why_not_json).map(|why| format!(". {why}")).unwrap_or_default();
        let tables = format!("This text has no rows, so the only table is lines(n, text){why}");
        (tables, "SELECT n, text FROM lines WHERE text LIKE '%error%'".to_owned())
    };
    let select = query.select.as_ref().map(|path| format!("select={path}&")).unwrap_or_default();
    let cause = cause[..cause.floor_char_boundary(140)].trim_end_matches(['.', '?']);
    BadQuery::new(format_args!("{cause}. {tables}"), format_args!("{select}sql={example}"))
}

/// A row as a JSON object. A blob is spelled in hexadecimal, and an infinity is null.
fn object(names: &[String], values: &[ValueRef<'_>]) -> String {
    let member = |(name, value): (&String, &ValueRef<'_>)| {
        let value = match *value {
            ValueRef::Null => "null".to_owned(),
            ValueRef::Integer(integer) => integer.to_string(),
            ValueRef::Real(real) => serde_json::Value::from(real).to_string(),
            ValueRef::Text(text) => quoted(&String::from_utf8_lossy(text)),
            ValueRef::Blob(bytes) => quoted(&bytes.iter().fold(String::new(), |mut hex, byte| {
                let _ = write!(hex, "{byte:02X}");
                hex
            })),
        };
        format!("{}:{value}", quoted(name))
    };
    format!("{{{}}}", names.iter().zip(values).map(member).collect::<Vec<_>>().join(","))
}
