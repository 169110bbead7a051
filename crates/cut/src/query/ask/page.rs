//! The page for a model's answer. Every line of it starts with something that Weir wrote, so that neither
//! the model nor the result can pass for one of Weir's marks.

use std::fmt::Write;

use super::units::{Numbering, Unit, Units, one_line};
use super::{Coverage, ModelAnswer};
use crate::cursor::Cursor;
use crate::notice::{NoticeParts, located};
use crate::page::Draft;
use crate::pager::Pager;
use crate::sort;

const SUPPORTED: &str =
    "[weir: A model's answer, which may be wrong. Check it against what it cites.]\n";
const UNSUPPORTED: &str =
    "[weir: A model's answer. It is unsupported: it cites nothing that exists.]\n";
const CLIPPED: &str = "…\n";

/// A cited unit is shown with at least this much of it, or not at all.
const LEAST_CITED_BYTES: usize = 80;

pub(crate) fn answer_page(pager: Pager<'_>, answer: &ModelAnswer, usage: &str) -> Draft {
    let ModelAnswer { words, cited, dropped, scope } = answer;
    let units = Units::of(pager, &scope.part);
    let mut content = (if cited.is_empty() { UNSUPPORTED } else { SUPPORTED }).to_owned();
    let room = pager.text_room() - content.len();

    // The words and what they cite each get half of the room, and whatever the other leaves.
    let words = quoted(words);
    let (evidence, shown) = evidence(&units, cited, room - words.len().min(room / 2));
    let for_words = room - evidence.len();
    if words.len() <= for_words {
        content += &words;
    } else {
        let start = &words[..words.floor_char_boundary(for_words - CLIPPED.len())];
        content.extend([start.trim_end_matches(['\n', '>', ' ']), CLIPPED]);
    }
    content += &evidence;
    content.pop();

    let mut summary = match scope.coverage {
        Coverage::All => format!("The model saw all {} {}", scope.total, scope.numbering.plural()),
        Coverage::Part => format!("The model saw part of the result ({})", scope.extent()),
    };
    let _ = write!(summary, ", {usage}.");
    if *dropped > 0 {
        let _ = write!(summary, " Citations dropped as unknown: {dropped}.");
    }
    if shown < cited.len() {
        let _ = write!(summary, " Cited but not shown: {}.", cited.len() - shown);
    }
    let queries: &[_] = match scope.numbering {
        _ if scope.part.path != pager.layout.main.path && !scope.part.path.is_empty() => {
            &["select"]
        }
        Numbering::Lines => &["lines", "search"],
        Numbering::Items => &["items", "search"],
        Numbering::Passages => &["bytes", "search"],
    };
    let notice = NoticeParts { restarts: true, ..NoticeParts::new(summary, true, queries) };
    Draft::text(content.into_bytes(), notice, Cursor::at_start(&pager.layout.main))
}

/// The model's words as a quotation, without Weir's marks and tokens, which the result may have dictated.
fn quoted(words: &str) -> String {
    let mut words = words.to_owned();
    for (mark, plain) in [("[weir", "(weir"), ("_weir", " weir"), ("w1_", "w1 ")] {
        let lower = words.to_ascii_lowercase();
        lower
            .match_indices(mark)
            .for_each(|(at, _)| words.replace_range(at..at + mark.len(), plain));
    }
    let lines = words.lines().map(one_line).filter(|line| !line.trim().is_empty());
    lines.flat_map(|line| ["> ".to_owned(), line, "\n".to_owned()]).collect()
}

/// The first of the `cited` units that fit in `room`, under their heading, and how many those are.
fn evidence(units: &Units<'_>, cited: &[Unit], room: usize) -> (String, usize) {
    let (noun, place) = (units.numbering.plural(), located(&units.part.path));
    let heading =
        one_line(&format!("[weir: The cited {noun}{place}, copied from the source:]")) + "\n";
    let mut left = room.saturating_sub(heading.len());
    let label = |unit: &Unit| match units.numbering {
        Numbering::Passages => {
            let (first, last) = units.bytes(unit);
            format!("{} (bytes {first}-{last}): ", unit.number)
        }
        Numbering::Lines | Numbering::Items => format!("{}: ", unit.number),
    };
    let least = |label: &str, unit: &Unit| label.len() + unit.span.len().min(LEAST_CITED_BYTES) + 1;
    let mut rows = Vec::new();
    for unit in cited {
        let label = label(unit);
        let Some(rest) = left.checked_sub(least(&label, unit)) else { break };
        left = rest;
        rows.push((unit, label));
    }

    // The shortest go first, so that what they leave is shared among the rest.
    sort::ascending(&mut rows, |(unit, _)| unit.span.len());
    for index in 0..rows.len() {
        let share = left / (rows.len() - index);
        let (unit, row) = &mut rows[index];
        let own = unit.span.len().min(LEAST_CITED_BYTES);
        let (content, _) = units.content(unit, own + share);
        left = left + own - content.len();
        row.extend([&content, "\n"]);
    }
    sort::ascending(&mut rows, |(unit, _)| unit.number);
    let shown = rows.len();
    let rows = rows.into_iter().map(|(_, row)| row);
    (if shown == 0 { String::new() } else { [heading].into_iter().chain(rows).collect() }, shown)
}
