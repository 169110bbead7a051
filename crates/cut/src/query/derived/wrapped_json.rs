//! JSON that a runtime has wrapped, which is stored as text and is surveyed for each page.

use weir_json::{Entry, Tree, pointer};

use super::window::Window;
use crate::layout::{Layout, LayoutOptions, Part, Shape};
use crate::page::Draft;
use crate::pager::Pager;
use crate::query::combine::selecting;
use crate::query::counts::tally;
use crate::query::items::Selector;
use crate::query::pattern;
use crate::query::picked::{Picked, pick, too_many_values};
use crate::request::{BadQuery, Query};
use crate::table::MAX_ROW_BYTES;
use crate::text::quoted;

/// The layout of `body`, if it is JSON or JSON Lines.
pub(super) fn survey(body: &str, page_bytes: usize) -> Option<Layout> {
    body.trim_start().starts_with(['{', '[']).then_some(())?;
    let options = LayoutOptions { page_bytes, ..LayoutOptions::default() };
    Some(Layout::survey(body.as_bytes(), &options)).filter(|it| it.main.shape != Shape::Text)
}

/// Answers `items`, `fields`, `count_by` and `search` over the entries of `part`.
pub(super) fn answer(
    pager: Pager<'_>,
    part: &Part,
    query: &Query,
    mut window: Window<'_>,
) -> Result<Draft, BadQuery> {
    if part.is_text() {
        let problem = "That value has no items, and in wrapped JSON only sql reads it alone";
        return Err(BadQuery::new(problem, "select=&sql=SELECT * FROM items LIMIT 10"));
    }
    let search = query.search.as_deref().map(pattern::accept).transpose()?;
    let Picked { at, selection, count_by, warning } = pick(pager, part, query, search)?;
    let (tree, selector) = (pager.tree(), Selector::new(&selection, pager.interrupt));
    let items = selector.entries(tree, part, at);
    if let Some(field) = count_by {
        let (members, summary) =
            tally(tree, items, &field).ok_or_else(|| too_many_values(query))?;
        let _ = members.into_iter().try_for_each(|member| window.push(|| member));
        return Ok(window.members_page(&summary));
    }
    let oversized = || {
        let problem = "An item is over 2 MiB. Name some of its fields, or use sql's substr()";
        BadQuery::new(problem, selecting(query) + "sql=SELECT substr(value, 1, 500) FROM items")
    };
    for item in items {
        let json = window.wants_next().then(|| compact(tree, &item, &selection.fields));
        let json = json.map(|json| json.ok_or_else(oversized)).transpose()?;
        if window.push(|| json.unwrap_or_default()).is_break() {
            break;
        }
    }
    let page = match part.shape {
        Shape::Object => window.members_page("Showing members of the object."),
        _ => window.rows_page(),
    };
    Ok(page.introduced(&warning))
}

/// `item` with only these `fields`, if any are named. `None` if that is too large for a row.
fn compact(tree: Tree<'_>, item: &Entry<'_>, fields: &[String]) -> Option<String> {
    let mut json = Vec::new();
    item.push_key(&mut json);
    if fields.is_empty() {
        tree.copy(item.value, MAX_ROW_BYTES, &mut json).then_some(())?;
    } else {
        json.push(b'{');
        let found = |name| Some((name, pointer::field(tree, item.value, name)?));
        for (nth, (name, value)) in fields.iter().map(String::as_str).filter_map(found).enumerate()
        {
            json.extend([if nth == 0 { "" } else { "," }, &quoted(name), ":"].concat().bytes());
            tree.copy(value, MAX_ROW_BYTES, &mut json).then_some(())?;
        }
        json.push(b'}');
    }
    String::from_utf8(json).ok()
}
