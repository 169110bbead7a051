//! The best first page that Weir can make of a text for a model.
//!
//! [`Source`] takes a runtime's wrapping off the text. The first of the [`kinds`] that detects its
//! content then picks lines and writes summaries on an [`OverviewPage`]. The kinds share three tools:
//! [`relevance`] ranks lines by the hints, [`repetition`] finds the lines unlike the others, and
//! [`passages`] grows passages around the best lines.

mod clip;
pub(crate) mod json;
mod kinds;
mod page;
mod passages;
mod paths;
mod relevance;
mod repetition;
mod shares;
mod source;
mod template;

pub(crate) use self::kinds::{ContentKind, detect};
use self::page::OverviewPage;
pub(crate) use self::relevance::Ranker;
pub(crate) use self::source::Source;
use super::{Excerpt, View, ViewInput};
use crate::layout::Part;

pub(super) struct Overview;

impl View for Overview {
    fn excerpt(&self, input: ViewInput<'_>) -> Excerpt {
        let Some(text) = input.text.to_str() else {
            return super::choose(weir_policy::ViewName::Auto, input).excerpt(input);
        };
        let source = Source::new(&text);
        let fill = |kind: &'static dyn ContentKind| {
            let mut page = OverviewPage::new(&source, input.keywords, input.room, input.width);
            kind.fill(&mut page)
                .map(|()| page.finish())
                .map(|it| Excerpt { kind: Some(kind), ..it })
        };
        fill(detect(&source)).or_else(|_| fill(kinds::FALLBACK)).unwrap_or_default()
    }

    fn describe(&self, Excerpt { kind, .. }: &Excerpt, part: &Part) -> String {
        let subject = kind.unwrap_or(kinds::FALLBACK).name();
        format!("an overview of {subject} ({} lines, {} bytes)", part.lines, part.total)
    }
}

/// Whether `text` is of a kind that the overview knows, such as a log or a diff.
pub(crate) fn has_known_kind(text: &str) -> bool {
    detect(&Source::new(text)).name() != kinds::FALLBACK.name()
}

/// The number and the score of each line that is unlike the others in `text`, in order.
pub(crate) fn rare_lines(text: &str) -> Vec<(usize, f32)> {
    let lines =
        repetition::Repetition::of(&Source::new(text), template::Detail::Coarse).unlike_lines();
    lines.into_iter().map(|(line, score)| (line.number, score)).collect()
}
