//! Markdown, and other prose with underlined headings, such as reStructuredText.

use super::Syntax;
use super::role::{Content, Role};
use super::scores::Reading;
use crate::views::overview::source::{Line, Source};

/// The characters that underline a heading, from the outermost level in.
const UNDERLINES: &[u8] = b"=-~^";

pub(crate) struct Markdown;

impl Syntax for Markdown {
    const NAME: &str = "a document";
    const READING: Reading = Reading::FromTheTop;

    /// A comment in a script or a config looks like a top heading, so some must be deeper or
    /// underlined, or the text must have links.
    fn detects(source: &Source<'_>) -> bool {
        let (mut headings, mut sure_headings, mut comments, mut links) = (0, 0, 0, 0);
        let mut follows_hash = false;
        for (line, role) in Self::roles(source).take(1000) {
            let has_hash = line.text.starts_with('#');
            if matches!(role, Role::Title { .. }) {
                headings += 1;
                sure_headings += usize::from(!line.text.starts_with("# "));
                comments += usize::from(has_hash && follows_hash);
            }
            links += usize::from(line.text.contains("](") || line.text.contains("]: http"));
            follows_hash = has_hash;
        }
        headings >= 2 && (sure_headings + links) * 4 >= headings && comments * 3 < headings
    }

    fn roles<'a>(source: &Source<'a>) -> impl Iterator<Item = (Line<'a>, Role<'a>)> {
        let source = *source;
        let (mut fence, mut starts_paragraph) = (None::<&str>, true);
        source.lines().map(move |line| {
            let text = line.text.trim_ascii();
            let role = if text.is_empty() {
                Role::Blank
            } else if let Some(marks) = fence {
                fence.take_if(|_| text.starts_with(marks) && fence_marks(text) == Some(text));
                Role::MAIN
            } else if let Some(marks) = fence_marks(text) {
                fence = Some(marks);
                Role::MAIN
            } else if is_decoration(text) {
                Role::Content(Content::Boilerplate)
            } else {
                let underlined = || underlined_heading(text, source.after(line)?.text);
                hash_heading(line.text)
                    .or_else(|| Role::file_banner(text))
                    .or_else(|| starts_paragraph.then(underlined).flatten())
                    .unwrap_or(Role::MAIN)
            };
            starts_paragraph = text.is_empty() || underline_level(text).is_some();
            (line, role)
        })
    }
}

/// The backticks or tildes with which `text` opens or closes a block of code.
fn fence_marks(text: &str) -> Option<&str> {
    let info = text.trim_start_matches(['`', '~']);
    let marks = &text[..text.len() - info.len()];
    // A longer row of tildes underlines a heading.
    (marks == "~~~" || (marks.starts_with("```") && !info.contains('`'))).then_some(marks)
}

/// Whether `text` is a badge, or the definition of a link.
fn is_decoration(text: &str) -> bool {
    text.starts_with("[![") || (text.starts_with('[') && text.contains("]: http"))
}

fn hash_heading(text: &str) -> Option<Role<'_>> {
    let rest = text.trim_start_matches('#');
    let level = text.len() - rest.len();
    let name = rest.strip_prefix(' ')?.trim_matches([' ', '#']);
    ((1..=6).contains(&level) && !name.is_empty()).then(|| Role::title(name, level))
}

fn underlined_heading<'a>(text: &'a str, next: &str) -> Option<Role<'a>> {
    let level = underline_level(next)?;
    // A rule under the header of a table or a report is not as long as the text above it.
    let fits = next.len().abs_diff(text.chars().count()) <= 3;
    (fits && !text.contains("  ") && underline_level(text).is_none())
        .then(|| Role::title(text, level))
}

fn underline_level(text: &str) -> Option<usize> {
    let (first, rest) = text.as_bytes().split_first()?;
    let level = UNDERLINES.iter().position(|mark| mark == first)?;
    (rest.len() >= 2 && rest.iter().all(|mark| mark == first)).then_some(level + 1)
}
