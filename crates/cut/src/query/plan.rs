//! Checks a query against a result, and turns it into the cursor that its answer starts from.

use weir_json::{Node, Position, ValueKind, pointer};
use weir_policy::ViewName;

use super::combine::{self, selecting};
use super::counts::counts_page;
use super::items::items_page;
use super::not_json::why_not_json;
use super::picked::{Picked, pick, too_many_values};
use super::range::{lines_example, range};
use super::select::select;
use super::{BadQuery, Query, pattern};
use crate::cursor::{Cursor, Paging, Search};
use crate::hints::{Hints, Keywords};
use crate::layout::{Part, Shape, main_part};
use crate::page::Draft;
use crate::pager::Pager;

/// The most lines around a match.
const MOST_CONTEXT: usize = 1000;

/// The first page of an answer, or the cursor to cut that page from.
pub(crate) enum Answer {
    Page(Draft),
    At(Cursor),
}

pub(crate) fn answer(pager: Pager<'_>, query: &Query) -> Result<Answer, BadQuery> {
    combine::check(query)?;
    if query.ask.is_some() {
        return Err(BadQuery::not_offered("no model is set up"));
    }
    let context = query.context.as_deref().map(context).transpose()?;
    let search = query.search.as_deref().map(pattern::accept).transpose()?;
    // Text has nothing to select, unless it is JSON in a runtime's wrapping.
    if query.select.is_some()
        && pager.layout.main.shape == Shape::Text
        && let Some(page) = super::derived::answer(pager, &pager.layout.main, query)?
    {
        return Ok(Answer::Page(page));
    }
    let selected = query.select.as_deref().map(|path| select(pager, path)).transpose()?;
    let (part, node) = selected.unwrap_or_else(|| (pager.layout.main.clone(), None));
    if query.outline.is_some() {
        let root = pager.layout.root.filter(|_| query.select.is_none());
        let part = root.map_or(part, |root| Part::of(pager.tree(), root, ""));
        return Ok(Answer::At(Cursor { paging: Paging::Outline, ..Cursor::at_start(&part) }));
    }
    if let Some(words) = &query.about {
        let keywords = &Keywords::new(&Hints::about(words));
        return Ok(Answer::Page(overview(Pager { keywords, ..pager }, &part, node)));
    }
    if let Some(page) = super::derived::answer(pager, &part, query)? {
        return Ok(Answer::Page(page));
    }
    let wants_items = query.items.is_some() || query.fields.is_some() || query.count_by.is_some();

    if wants_items && (part.is_text() || query.lines.is_some()) {
        return Err(no_items(pager, &part, query));
    }
    let has_range = query.lines.is_some() || query.bytes.is_some();
    if wants_items || (search.is_some() && !part.is_text() && !has_range) {
        return items(pager, part, query, search);
    }
    if search.is_some() || has_range {
        let search = search.map(|pattern| Search { pattern, context, ..Search::default() });
        return text(pager, part, node, query, search);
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

fn context(written: &str) -> Result<usize, BadQuery> {
    let problem = format!("context takes a number of lines from 0 to {MOST_CONTEXT}");
    let lines = written.trim().parse().ok().filter(|&lines| lines <= MOST_CONTEXT);
    lines.ok_or_else(|| BadQuery::new(problem, "search=error&context=5"))
}

/// The overview of the selected `node`, whose inside is `part`, or else of the whole result.
fn overview(pager: Pager<'_>, part: &Part, node: Option<Node>) -> Draft {
    match node {
        Some(node) if !part.is_text() => {
            let main = main_part(pager.tree(), node, &part.path, pager.max_bytes());
            pager.json_overview(Some(node), &part.path, &main)
        }
        None if part.shape != Shape::Text => pager.json_overview(pager.layout.root, "", part),
        _ => pager.first_text_page(part, ViewName::Overview),
    }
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
    let is_whole = part.shape == Shape::Text && part.path.is_empty();
    let why = is_whole.then(|| why_not_json(pager.source)).flatten();
    let why = why.map(|why| format!(". {why}")).unwrap_or_default();
    BadQuery::new(format!("This is text, which has lines but no items or fields{why}"), example)
}

/// A range of lines or bytes, a search, or a search in such a range.
fn text(
    pager: Pager<'_>,
    part: Part,
    node: Option<Node>,
    query: &Query,
    search: Option<Search>,
) -> Result<Answer, BadQuery> {
    // With nothing to narrow it, a search of a document whose bulk is a string looks in every string.
    let is_narrowed = query.select.is_some() || query.lines.is_some() || query.bytes.is_some();
    let everywhere = part.shape == Shape::String && !is_narrowed;
    let part = match node {
        _ if part.is_text() => part,
        Some(node) => Part::text(pager.source, node.start, node.end, &part.path),
        None => Part::text(pager.source, 0, pager.source.len(), ""),
    };
    let bad = |problem, example: &str| {
        let example = if part.total == 0 { "search=error" } else { example };
        BadQuery::new(problem, selecting(query) + example)
    };

    let text = part.as_text(pager.source);
    let (mut at, mut end) = (Position::default(), text.raw().len());
    if let Some(written) = &query.lines {
        let (first, last) = range(written, "lines", 1, part.lines)
            .map_err(|problem| bad(problem, &lines_example(&part)))?;
        at = Position { offset: text.skip_lines(0, first - 1), index: first - 1 };
        end = text.skip_lines(at.offset, last - first + 1);
    } else if let Some(written) = &query.bytes {
        let (first, last) = range(written, "bytes", 0, part.total)
            .map_err(|problem| bad(problem, "bytes=0-999"))?;
        let offset = text.character_at(first).start;
        at = Position { offset, index: text.slice(0..text.line_start(offset)).measure().1 };
        end = text.character_at(last).end;
    }
    let rest = if everywhere { 0..usize::MAX } else { part.start + at.offset..part.start + end };
    let paging = search.map_or(Paging::Text { end }, |search| {
        Paging::Matches(Search { rest, everywhere, ..search })
    });
    Ok(Answer::At(Cursor { part, paging, at, queried: true }))
}

fn items(
    pager: Pager<'_>,
    part: Part,
    query: &Query,
    search: Option<String>,
) -> Result<Answer, BadQuery> {
    let Picked { at, selection, count_by, warning } = pick(pager, &part, query, search)?;
    let Some(field) = count_by else {
        let cursor = Cursor { part, paging: Paging::Items(selection.clone()), at, queried: true };
        return Ok(Answer::Page(items_page(pager, &cursor, &selection).introduced(&warning)));
    };
    let paging = Paging::Counts { selection, from: at, field };
    let page = counts_page(pager, &Cursor { part, paging, at: Position::default(), queried: true });
    page.map(Answer::Page).ok_or_else(|| too_many_values(query))
}
