//! Tells what kind of content a text is, so that it can get the view that suits it.

mod log;
mod signals;

use crate::text::Text;

#[derive(Clone, Copy)]
pub(crate) enum ContentKind {
    /// A log, or the output of a command.
    Log,
    Other,
}

type Detector = fn(Text<'_>) -> bool;

/// The first detector that accepts a text decides its kind.
const DETECTORS: &[(Detector, ContentKind)] = &[(log::is_log, ContentKind::Log)];

pub(crate) fn detect(text: Text<'_>) -> ContentKind {
    DETECTORS.iter().find(|(accepts, _)| accepts(text)).map_or(ContentKind::Other, |row| row.1)
}
