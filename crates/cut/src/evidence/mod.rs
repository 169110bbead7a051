//! The evidence view: the lines of a log that explain its outcome.
//!
//! 1. [`line`] reads one line as a terminal would show it, and [`kind`] says what it is.
//! 2. [`scan`] does so for every line, and remembers a bounded number of findings.
//! 3. [`plan`] rates them, the end and the start. [`choose`] walks outwards from each, and takes the
//!    most valuable line on offer until the [`sheet`] is full.
//!
//! [`detect`] decides whether a text should get this view at all.

mod choose;
mod clean;
mod clip;
mod detect;
mod kind;
mod likeness;
mod line;
mod marks;
mod matcher;
mod phrases;
mod plan;
mod scan;
mod sheet;
mod syntax;

pub(crate) use self::detect::is_output;
use crate::text::{Text, Width};

/// A first page that is drawn from all over a text.
pub(crate) struct Evidence {
    /// Decoded text, with a marker in each gap.
    pub(crate) content: String,
    /// How many of the source's lines it shows, whole or in part.
    pub(crate) lines: usize,
}

/// The evidence within `room`, which with [`Width::Source`] is counted as inside a JSON string.
pub(crate) fn select(text: Text<'_>, room: usize, width: Width) -> Evidence {
    let survey = scan::survey(text, room);
    let mut sheet = sheet::Sheet::new(survey.last.number, room, width);
    choose::fill(&mut sheet, text, &survey);
    sheet.finish()
}
