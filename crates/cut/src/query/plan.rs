//! Checks a query against a result, and turns it into the cursor that its answer starts from.

use super::range::{lines_example, range};
use super::select::select;
use super::{BadQuery, Query, Search, Selection, counts, pattern};
use crate::cursor::{Cursor, Position, Walk};
use crate::cutter::{Cutter, ViewName};
use crate::json::{self, Node, ValueKind, pointer};
use crate::outline::{LayoutOptions, Part, Shape};
use crate::page::Draft;

/// The most fields that one query may name, and the longest pointer.
const MOST_FIELDS: usize = 64;
const LONGEST_PART: usize = 4096;

pub(crate) fn answer(cutter: &Cutter<'_>, query: &Query) -> Result<Draft, BadQuery> {
    if let Some((name, _)) = query.parts().find(|(_, value)| value.len() > LONGEST_PART) {
        return Err(BadQuery::unreadable(format_args!(
            "{name} is longer than {LONGEST_PART} bytes"
        )));
    }
    let search = query.search.as_deref().map(pattern::accept).transpose()?;
    let selected = query.select.as_deref().map(|path| select(cutter, path)).transpose()?;
    let (part, node) = selected.unwrap_or_else(|| (cutter.outline.main.clone(), None));
    let wants_items = query.items.is_some() || query.fields.is_some() || query.count_by.is_some();

    if wants_items && (part.is_text() || query.lines.is_some()) {
        return Err(no_items(cutter, &part, query));
    }
    if wants_items || (search.is_some() && !part.is_text() && query.lines.is_none()) {
        return items(cutter, part, query, search);
    }
    if search.is_some() || query.lines.is_some() {
        return lines(cutter, part, node, query, search);
    }

    if let Some(root) = node.filter(|_| part.shape == Shape::Object) {
        let reading = LayoutOptions { page_bytes: cutter.budget.bytes, ..LayoutOptions::default() };
        let main = json::main_part(cutter.tree(), root, &part.path, &reading);
        // The notice of a small object would otherwise be about its longest string.
        let is_small = main.is_text() && root.len() <= cutter.budget.bytes / 4;
        if main != part && !is_small {
            return Ok(json::shaped_page(cutter, root, &part.path, &main, ViewName::Auto));
        }
    }
    Ok(cutter.resume(&Cursor::through(part, Position::default())))
}

fn no_items(cutter: &Cutter<'_>, part: &Part, query: &Query) -> BadQuery {
    if !part.is_text() {
        let example = format!("{}items=0-9", selecting(query));
        return BadQuery::new("lines does not combine with items, fields or count_by", example);
    }
    let tree = cutter.tree();
    let mut fields = cutter.outline.root.into_iter().flat_map(|root| tree.children(root));
    let list =
        fields.find(|field| tree.kind(field.value) == ValueKind::Array && field.value.children > 0);
    let example = match list {
        Some(list) => format!("select={}&items=0-9", pointer::child("", &list)),
        None => format!("{}{}", selecting(query), lines_example(part)),
    };
    BadQuery::new("This is text, which has lines but no items or fields", example)
}

fn lines(
    cutter: &Cutter<'_>,
    part: Part,
    node: Option<Node>,
    query: &Query,
    search: Option<String>,
) -> Result<Draft, BadQuery> {
    // With nothing to narrow it, a search of a document whose bulk is a string looks in every string.
    let everywhere = part.shape == Shape::String && query.select.is_none() && query.lines.is_none();
    let part = match node {
        _ if part.is_text() => part,
        Some(node) => Part::text(cutter.source, node.start, node.end, &part.path),
        None => Part::text(cutter.source, 0, cutter.source.len(), ""),
    };

    let text = part.as_text(cutter.source);
    let (mut at, mut end) = (Position::default(), text.raw().len());
    if let Some(written) = &query.lines {
        let (first, last) = range(written, "lines", 1, part.lines).map_err(|problem| {
            let example =
                if part.lines == 0 { "search=error".to_owned() } else { lines_example(&part) };
            BadQuery::new(problem, format_args!("{}{example}", selecting(query)))
        })?;
        at = Position { offset: text.skip_lines(0, first - 1), index: first - 1 };
        end = text.skip_lines(at.offset, last - first + 1);
    }
    let walk = match search {
        Some(pattern) => Walk::Matches(Search::new(
            pattern,
            part.start + at.offset..part.start + end,
            everywhere,
        )),
        None => Walk::Text { end },
    };
    Ok(cutter.resume(&Cursor { part, walk, at, queried: true }))
}

fn items(
    cutter: &Cutter<'_>,
    part: Part,
    query: &Query,
    search: Option<String>,
) -> Result<Draft, BadQuery> {
    let tree = cutter.tree();
    let all = part.entries(tree, Position::default());
    let bad = |problem: String, example: &str| {
        BadQuery::new(problem, format_args!("{}{example}", selecting(query)))
    };

    let (mut at, mut until) = (Position::default(), part.total);
    if let Some(written) = &query.items {
        let example = part
            .total
            .checked_sub(1)
            .map_or("search=error".to_owned(), |last| format!("items=0-{}", last.min(9)));
        let (first, last) =
            range(written, "items", 0, part.total).map_err(|problem| bad(problem, &example))?;
        at = all.clone().nth(first).map_or(at, |entry| entry.at);
        until = last + 1;
    }

    let known = |name: &'static str, wanted: &[String]| {
        let found = |field: &String| {
            all.clone().any(|item| pointer::field(tree, item.value, field).is_some())
        };
        if wanted.len() <= MOST_FIELDS && (part.total == 0 || wanted.iter().any(found)) {
            return Ok(());
        }
        let sample = all
            .clone()
            .find(|item| tree.kind(item.value) == ValueKind::Object && item.value.children > 0);
        let names = sample.map(|item| json::names(tree.children(item.value))).unwrap_or_default();
        Err(match names.first() {
            Some(first) if wanted.len() > MOST_FIELDS => {
                bad(format!("{name} takes up to {MOST_FIELDS} names"), &format!("{name}={first}"))
            }
            Some(first) => bad(
                format!("No item has what {name} names. Their fields include {}", names.join(", ")),
                &format!("{name}={first}"),
            ),
            None => bad("These items have no fields".to_owned(), "items=0-9"),
        })
    };
    let mut fields: Vec<String> = Vec::new();
    if let Some(written) = &query.fields {
        for field in written.split(',').map(str::trim).filter(|field| !field.is_empty()) {
            if !fields.iter().any(|earlier| earlier == field) {
                fields.push(field.to_owned());
            }
        }
        known("fields", &fields)?;
    }

    let selection = Selection::new(search, until, fields);
    let Some(field) = query.count_by.as_deref().map(|field| field.trim().to_owned()) else {
        return Ok(cutter.resume(&Cursor {
            part,
            walk: Walk::Items(selection),
            at,
            queried: true,
        }));
    };
    known("count_by", std::slice::from_ref(&field))?;
    if query.fields.is_some() {
        return Err(bad(
            "fields does not combine with count_by".to_owned(),
            &format!("count_by={field}"),
        ));
    }
    let walk = Walk::Counts { selection, from: at, field };
    counts::first_page(cutter, &Cursor { part, walk, at: Position::default(), queried: true })
        .ok_or_else(|| {
            bad("That field has too many different values to count".to_owned(), "items=0-9")
        })
}

/// The start of an example that keeps the asker's `select`.
fn selecting(query: &Query) -> String {
    query.select.as_ref().map(|path| format!("select={path}&")).unwrap_or_default()
}
