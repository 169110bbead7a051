//! The kinds of content that the overview knows. To add one, implement [`ContentKind`] in a new
//! module and list it in [`KINDS`].

mod diff;
mod document;
mod json;
mod junit;
mod listing;
mod log;
mod matches;
mod names;
mod table;
mod text;
mod web;

use super::page::OverviewPage;
use super::source::Source;

/// The first kind that detects a text gets it, so the stricter formats come first.
const KINDS: &[&dyn ContentKind] = &[
    // Formats with a syntax of their own.
    &json::JsonLines,
    &json::Json,
    &web::Snapshot,
    &web::Html,
    &junit::Junit,
    &table::Tabular,
    // The output of tools.
    &diff::Diff,
    &matches::SearchMatches,
    &listing::FileListing,
    &log::TextLog,
    // Documents.
    &document::Yaml,
    &document::Code,
    &document::Markdown,
];

/// The kind of any other text, and of one that turns out to be malformed.
pub(super) const FALLBACK: &dyn ContentKind = &text::PlainText;

pub(crate) trait ContentKind: Sync {
    /// The kind as a notice names it, such as "a diff".
    fn name(&self) -> &'static str;

    /// Whether `source` is of this kind. Every text is tried, so this reads only a sample.
    fn detects(&self, source: &Source<'_>) -> bool;

    /// Fills `page`, in time that is linear in its source and in memory that is not.
    fn fill(&self, page: &mut OverviewPage<'_>) -> Result<(), Malformed>;

    /// Gives `entry` each line number and title in the map of `source`, in order.
    fn outline(&self, _source: &Source<'_>, _entry: &mut dyn FnMut(usize, &str)) {}

    /// The names of the queries that a notice suggests, the likeliest to help first.
    fn queries(&self) -> &'static [&'static str] {
        &["about", "search", "lines"]
    }
}

/// A text looked like a kind of content, and is not.
#[derive(Debug)]
pub(crate) struct Malformed;

pub(crate) fn detect(source: &Source<'_>) -> &'static dyn ContentKind {
    KINDS.iter().copied().find(|kind| kind.detects(source)).unwrap_or(FALLBACK)
}
