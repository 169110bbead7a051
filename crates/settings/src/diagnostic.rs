//! Renders an error as a source snippet.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use crate::printable::{is_hidden, printable};

/// An error in a file: the cause, the position as `file:line:column`, and a fix.
///
/// The text has no `error:` prefix, so that it reads well after one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Diagnostic(String);

/// A run of characters. Lines and columns count from 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) width: usize,
}

/// How much of the line at fault a diagnostic shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quote {
    Line,
    /// The text at fault and the keys that lead to it, without neighbouring values or comments.
    Value,
}

impl Span {
    pub(crate) const START: Self = Self { line: 1, column: 1, width: 0 };

    pub(crate) fn line_in(self, text: &str) -> &str {
        text.lines().nth(self.line - 1).unwrap_or_default()
    }
}

impl Diagnostic {
    pub(crate) fn new(
        cause: &str,
        fix: &str,
        origin: &str,
        text: &str,
        span: Span,
        quote: Quote,
    ) -> Self {
        let title = Level::ERROR.no_name().primary_title(printable(cause));
        let origin = printable(origin);
        let group = match excerpt(text, span, quote) {
            Some([before, marked, after]) => {
                let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
                let snippet = Snippet::source(before + &marked + &after).line_start(span.line);
                title.element(snippet.path(origin).annotation(mark))
            }
            None => title.element(Origin::path(origin).line(span.line).char_column(span.column)),
        };
        Self(Renderer::plain().render(&[group.element(Level::HELP.message(printable(fix)))]))
    }
}

/// The line at fault: before, within and after `span`. Every character keeps its column.
fn excerpt(text: &str, span: Span, quote: Quote) -> Option<[String; 3]> {
    let visible = |c| if c != '\t' && is_hidden(c) { char::REPLACEMENT_CHARACTER } else { c };
    let mut line: Vec<char> = span.line_in(text).chars().map(visible).collect();
    let start = span.column - 1;
    if line.is_empty() || start > line.len() {
        return None;
    }
    // A block mapping has no width, so its first key stands for it.
    let word = || line[start..].iter().take_while(|&&c| c.is_alphanumeric() || c == '_').count();
    let width = if span.width == 0 { word().max(1) } else { span.width };
    let end = line.len().min(start + width);
    if quote == Quote::Value {
        line.truncate(end);
        // Two values share a line only with a comma between them.
        if let Some(comma) = line[..start].iter().rposition(|&c| c == ',') {
            line[..comma].fill(' ');
            line[comma.saturating_sub(3)..comma].fill('.');
        }
    }
    Some([&line[..start], &line[start..end], &line[end..]].map(String::from_iter))
}
