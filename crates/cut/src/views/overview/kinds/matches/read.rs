//! Groups the lines of a search's output by file.

use super::format::{Format, Role};
use crate::views::overview::paths::plain;
use crate::views::overview::source::{Line, Source};

/// A run of matches in one file.
#[derive(Clone)]
pub(super) struct FileMatches<'a> {
    pub(super) path: String,
    pub(super) heading: Option<Line<'a>>,
    /// The first match, and the number of the last.
    pub(super) first: Line<'a>,
    pub(super) last: usize,
    pub(super) count: usize,
}

pub(super) enum Event<'a, 't> {
    Match {
        heading: Option<Line<'a>>,
        line: Line<'a>,
        text: &'t str,
    },
    Context {
        heading: Option<Line<'a>>,
        line: Line<'a>,
        text: &'t str,
    },
    /// A line that is no part of the search, such as a warning.
    Remark(Line<'a>),
    /// A file's matches have ended.
    File(&'t FileMatches<'a>),
}

impl<'a> FileMatches<'a> {
    pub(super) fn start(&self) -> Line<'a> {
        self.heading.unwrap_or(self.first)
    }
}

pub(super) fn read<'a>(source: &Source<'a>, format: Format, mut each: impl FnMut(Event<'a, '_>)) {
    let Some(first) = source.lines().next() else { return };
    let mut file = FileMatches { path: String::new(), heading: None, first, last: 0, count: 0 };
    for line in source.lines() {
        let whole = plain(line);
        let role = match format.match_in(&file.path, &whole).filter(|_| file.count > 0) {
            Some(text) => Role::Match { path: None, text },
            None => format.role(&whole),
        };
        if let Role::Heading(path) | Role::Match { path: Some(path), .. } = role {
            if file.count > 0 {
                each(Event::File(&file));
            }
            path.clone_into(&mut file.path);
            (file.heading, file.count) = (format.has_headings.then_some(line), 0);
        }
        let heading = file.heading;
        match role {
            Role::Match { text, .. } if !file.path.is_empty() => {
                file.first = if file.count == 0 { line } else { file.first };
                (file.last, file.count) = (line.number, file.count + 1);
                each(Event::Match { heading, line, text });
            }
            Role::Other if format.has_context && !is_warning(&whole) => {
                each(Event::Context {
                    heading,
                    line,
                    text: whole.strip_prefix(&*file.path).unwrap_or(&whole),
                });
            }
            Role::Match { .. } | Role::Other => each(Event::Remark(line)),
            Role::Heading(_) | Role::Break => {}
        }
    }
    if file.count > 0 {
        each(Event::File(&file));
    }
}

fn is_warning(text: &str) -> bool {
    ["grep: ", "rg: ", "Binary file "].iter().any(|start| text.starts_with(start))
}
