//! Checks `items`, `fields` and `count_by` against the items of a part.

use weir_json::{Position, ValueKind, pointer};

use super::combine::selecting;
use super::line::clipped;
use super::range::range;
use super::select::key_names;
use super::{BadQuery, Query};
use crate::cursor::Selection;
use crate::layout::Part;
use crate::pager::Pager;

/// The most fields that one query may name.
const MOST_FIELDS: usize = 64;

/// The items that a query picks, and what it asks of them.
pub(super) struct Picked {
    pub(super) at: Position,
    pub(super) selection: Selection,
    pub(super) count_by: Option<String>,
    /// A sentence that names the fields that no item has, or nothing.
    pub(super) warning: String,
}

pub(super) fn pick(
    pager: Pager<'_>,
    part: &Part,
    query: &Query,
    search: Option<String>,
) -> Result<Picked, BadQuery> {
    let tree = pager.tree();
    let all = part.entries(tree, Position::default()).take_while(|_| !pager.interrupt.is_set());
    let bad = |problem: &str, example: &str| BadQuery::new(problem, selecting(query) + example);

    let (mut at, mut until) = (Position::default(), part.total);
    if let Some(written) = &query.items {
        let last = part.total.checked_sub(1).map(|last| last.min(9));
        let example = last.map_or("search=error".to_owned(), |last| format!("items=0-{last}"));
        let (first, last) =
            range(written, "items", 0, part.total).map_err(|problem| bad(&problem, &example))?;
        at = all.clone().nth(first).map_or(at, |entry| entry.at);
        until = last + 1;
    }

    // Refuses if no item has any of the fields. Otherwise it names those that no item has.
    let unknown = |name: &'static str, wanted: &[String]| {
        let mut absent: Vec<_> = wanted.iter().take(MOST_FIELDS).map(String::as_str).collect();
        let mut items = all.clone();
        while !absent.is_empty()
            && let Some(item) = items.next()
        {
            absent.retain(|field| pointer::field(tree, item.value, field).is_none());
        }
        let listed = clipped(absent.join(", ").as_bytes(), 60);
        if wanted.len() <= MOST_FIELDS && (part.total == 0 || absent.len() < wanted.len()) {
            return Ok(Some(listed).filter(|listed| !listed.is_empty()));
        }
        let mut values = all.clone().map(|item| item.value);
        let sample = values.find(|&item| tree.kind(item) == ValueKind::Object && item.children > 0);
        let names = sample.map(|item| key_names(tree.children(item))).unwrap_or_default();
        let first = names.first().ok_or_else(|| bad("These items have no fields", "items=0-9"))?;
        let problem = if wanted.len() > MOST_FIELDS {
            format!("{name} takes up to {MOST_FIELDS} names")
        } else {
            format!(
                "No item has what {name} names ({listed}). Their fields include {}",
                names.join(", ")
            )
        };
        Err(bad(&problem, &format!("{name}={first}")))
    };
    let (mut fields, mut absent) = (Vec::<String>::new(), None);
    if let Some(written) = &query.fields {
        for field in written.split(',').map(str::trim).filter(|field| !field.is_empty()) {
            if !fields.iter().any(|earlier| earlier == field) {
                fields.push(field.to_owned());
            }
        }
        absent = unknown("fields", &fields)?;
    }

    let count_by = query.count_by.as_deref().map(|field| field.trim().to_owned());
    if let Some(field) = &count_by {
        unknown("count_by", std::slice::from_ref(field))?;
        if query.fields.is_some() {
            return Err(bad("fields does not combine with count_by", &format!("count_by={field}")));
        }
    }
    let selection = Selection { pattern: search, until, fields, total: None };
    let warning = absent.map(|names| format!("No item has the field {names}. "));
    Ok(Picked { at, selection, count_by, warning: warning.unwrap_or_default() })
}

pub(super) fn too_many_values(query: &Query) -> BadQuery {
    let problem = "That field has too many different values to count";
    BadQuery::new(problem, selecting(query) + "items=0-9")
}
