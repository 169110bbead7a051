//! Checks a query against a result, and turns it into the cursor that its answer starts from.

use weir_json::{Node, Position, ValueKind, pointer};
use weir_policy::ViewName;

use super::counts::counts_page;
use super::range::{lines_example, range};
use super::select::{key_names, select};
use super::{BadQuery, Query, pattern};
use crate::cursor::{Cursor, Paging, Search, Selection};
use crate::layout::{Part, Shape, main_part};
use crate::page::Draft;
use crate::pager::Pager;

/// The most fields that one query may name, and the longest pointer.
const MOST_FIELDS: usize = 64;
const LONGEST_PART: usize = 4096;

/// The first page of an answer, or the cursor to cut that page from.
pub(crate) enum Answer {
    Page(Draft),
    At(Cursor),
}

pub(crate) fn answer(pager: Pager<'_>, query: &Query) -> Result<Answer, BadQuery> {
    if let Some((name, _)) = query.parts().find(|(_, value)| value.len() > LONGEST_PART) {
        return Err(BadQuery::unreadable(format!("{name} is longer than {LONGEST_PART} bytes")));
    }
    let search = query.search.as_deref().map(pattern::accept).transpose()?;
    let selected = query.select.as_deref().map(|path| select(pager, path)).transpose()?;
    let (part, node) = selected.unwrap_or_else(|| (pager.layout.main.clone(), None));
    if let Some(page) = super::derived::answer(pager, &part, query)? {
        return Ok(Answer::Page(page));
    }
    let wants_items = query.items.is_some() || query.fields.is_some() || query.count_by.is_some();

    if wants_items && (part.is_text() || query.lines.is_some()) {
        return Err(no_items(pager, &part, query));
    }
    if wants_items || (search.is_some() && !part.is_text() && query.lines.is_none()) {
        return items(pager, part, query, search);
    }
    if search.is_some() || query.lines.is_some() {
        return lines(pager, part, node, query, search);
    }

    if let Some(root) = node.filter(|_| part.shape == Shape::Object) {
        let main = main_part(pager.tree(), root, &part.path, pager.max_bytes());
        // The notice of a small object would otherwise be about its longest string.
        let is_small = main.is_text() && root.len() <= pager.max_bytes() / 4;
        if main != part && !is_small {
            return Ok(Answer::Page(pager.document_page(root, &part.path, &main, ViewName::Auto)));
        }
    }
    Ok(Answer::At(Cursor::at_start(&part)))
}

fn no_items(pager: Pager<'_>, part: &Part, query: &Query) -> BadQuery {
    if !part.is_text() {
        let example = format!("{}items=0-9", selecting(query));
        return BadQuery::new("lines does not combine with items, fields or count_by", example);
    }
    let tree = pager.tree();
    let mut fields = pager.layout.root.into_iter().flat_map(|root| tree.children(root));
    let list =
        fields.find(|field| tree.kind(field.value) == ValueKind::Array && field.value.children > 0);
    let example = match list {
        Some(list) => format!("select={}&items=0-9", pointer::child("", &list)),
        None => format!("{}{}", selecting(query), lines_example(part)),
    };
    BadQuery::new("This is text, which has lines but no items or fields", example)
}

fn lines(
    pager: Pager<'_>,
    part: Part,
    node: Option<Node>,
    query: &Query,
    search: Option<String>,
) -> Result<Answer, BadQuery> {
    // With nothing to narrow it, a search of a document whose bulk is a string looks in every string.
    let everywhere = part.shape == Shape::String && query.select.is_none() && query.lines.is_none();
    let part = match node {
        _ if part.is_text() => part,
        Some(node) => Part::text(pager.source, node.start, node.end, &part.path),
        None => Part::text(pager.source, 0, pager.source.len(), ""),
    };

    let text = part.as_text(pager.source);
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
    let rest = if everywhere { 0..usize::MAX } else { part.start + at.offset..part.start + end };
    let paging = search.map_or(Paging::Text { end }, |pattern| {
        Paging::Matches(Search { pattern, rest, everywhere, seen: 0, total: None })
    });
    Ok(Answer::At(Cursor { part, paging, at, queried: true }))
}

fn items(
    pager: Pager<'_>,
    part: Part,
    query: &Query,
    search: Option<String>,
) -> Result<Answer, BadQuery> {
    let tree = pager.tree();
    let all = part.entries(tree, Position::default());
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

    let known = |name: &'static str, wanted: &[String]| {
        let found = |field: &String| {
            all.clone().any(|item| pointer::field(tree, item.value, field).is_some())
        };
        if wanted.len() <= MOST_FIELDS && (part.total == 0 || wanted.iter().any(found)) {
            return Ok(());
        }
        let mut values = all.clone().map(|item| item.value);
        let sample = values.find(|&item| tree.kind(item) == ValueKind::Object && item.children > 0);
        let names = sample.map(|item| key_names(tree.children(item))).unwrap_or_default();
        let first = names.first().ok_or_else(|| bad("These items have no fields", "items=0-9"))?;
        let problem = if wanted.len() > MOST_FIELDS {
            format!("{name} takes up to {MOST_FIELDS} names")
        } else {
            format!("No item has what {name} names. Their fields include {}", names.join(", "))
        };
        Err(bad(&problem, &format!("{name}={first}")))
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

    let selection = Selection { pattern: search, until, fields, total: None };
    let Some(field) = query.count_by.as_deref().map(|field| field.trim().to_owned()) else {
        let paging = Paging::Items(selection);
        return Ok(Answer::At(Cursor { part, paging, at, queried: true }));
    };
    known("count_by", std::slice::from_ref(&field))?;
    if query.fields.is_some() {
        return Err(bad("fields does not combine with count_by", &format!("count_by={field}")));
    }
    let paging = Paging::Counts { selection, from: at, field };
    let page = counts_page(pager, &Cursor { part, paging, at: Position::default(), queried: true });
    let too_many = || bad("That field has too many different values to count", "items=0-9");
    page.map(Answer::Page).ok_or_else(too_many)
}

/// The start of an example that keeps the query's `select`.
fn selecting(query: &Query) -> String {
    query.select.as_ref().map(|path| format!("select={path}&")).unwrap_or_default()
}
