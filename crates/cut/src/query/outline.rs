//! The map of a result, as rows of text. Each page draws the whole map again and keeps its own rows.

use weir_json::Position;

use super::line::{clipped, opening};
use super::schema;
use crate::cursor::Cursor;
use crate::layout::Shape;
use crate::notice::{NoticeParts, located, numbered};
use crate::page::Draft;
use crate::pager::Pager;
use crate::text::Text;
use crate::views::overview::{Source, detect};

const MAX_ROW_BYTES: usize = 400;

/// A text with no structure is mapped by this many lines at even distances.
const SAMPLED_LINES: usize = 40;

pub(crate) fn outline_page(pager: Pager<'_>, cursor: &Cursor) -> Draft {
    let (part, main, skipped) = (&cursor.part, &pager.layout.main, cursor.at.index);
    let (mut content, mut shown, mut total) = (String::new(), 0, 0);
    let mut row = |row: &str| {
        if total == skipped + shown {
            let row = clipped(row.as_bytes(), MAX_ROW_BYTES) + "\n";
            if content.len() + row.len() <= pager.text_room() {
                content += &row;
                shown += 1;
            }
        }
        total += 1;
    };

    let (legend, queries): (_, &[_]) = if part.is_text() {
        (text_rows(part.as_text(pager.source), &mut row), &["lines", "search"])
    } else {
        schema::rows(pager, part, &mut row);
        if main.shape == Shape::String && part.start < main.start && main.end < part.end {
            row(&format!("In {}, as LINE:TEXT:", main.path));
            text_rows(main.as_text(pager.source), &mut row);
        }
        let legend = "each with its pointer, where * is any item".to_owned();
        (
            legend,
            if main.has_items() { &["sql", "select", "fields"] } else { &["select", "search"] },
        )
    };

    let (range, place) = (numbered("row", skipped + 1, shown), located(&part.path));
    let sentence = format!("Showing {range} of {total} of the outline{place}, {legend}.");
    let more = skipped + shown < total;
    let notice = if part.path.is_empty() || part.path == main.path {
        NoticeParts::new(sentence, more, queries)
    } else {
        pager.notice(part, sentence, more)
    };
    let next = cursor.moved_to(Position { offset: 0, index: skipped + shown });
    Draft::text(content.into_bytes(), notice, next)
}

/// Gives `row` the map of `text`, and returns the words that tell how to read it.
fn text_rows(text: Text<'_>, row: &mut dyn FnMut(&str)) -> String {
    if let Some(decoded) = text.to_str() {
        let source = Source::new(&decoded);
        let (kind, mut is_mapped) = (detect(&source), false);
        kind.outline(&source, &mut |number, title| {
            is_mapped = true;
            row(&format!("{number}:{title}"));
        });
        if is_mapped {
            return format!(
                "each as LINE:TITLE in {} of {} lines",
                kind.name(),
                source.total_lines()
            );
        }
    }
    let lines = text.measure().1;
    let (step, mut offset) = (lines.div_ceil(SAMPLED_LINES).max(1), 0);
    for number in (1..=lines).step_by(step) {
        let line = text.slice(offset..text.skip_lines(offset, 1));
        row(&format!("{number}:{}", opening(line, 100)));
        offset = text.skip_lines(offset, step);
    }
    format!("each as LINE:TEXT. The text has no headings, so the rows sample its {lines} lines")
}
