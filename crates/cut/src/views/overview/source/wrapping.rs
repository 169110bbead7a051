//! Finds a text's body within the headers, trailers and line numbers that runtimes add.

use super::{Line, Source};
use crate::text::is_wrapper_tag;

/// The most lines of wrapping at either end.
const MAX_WRAPPING_LINES: usize = 8;

/// The starts of the lines that runtimes put before a command's output.
const HEADERS: &[&str] = &[
    "Chunk ID:",
    "Exit code",
    "Original token count:",
    "Process exited with code",
    "Total output lines:",
    "Wall time:",
];

/// The starts of the lines that runtimes put after a command's output.
const TRAILERS: &[&str] = &[
    "Exit Code:",
    "Process Group PGID:",
    "Shell cwd was reset",
    "[Command finished with exit code",
    "[Current working directory:",
    "[Python interpreter:",
    "[The command completed with exit code",
];

impl<'a> Source<'a> {
    fn ending_after(self, line: Line<'a>) -> Self {
        let end = (line.start + line.raw.len() + 1).min(self.text.len());
        Self { end: (line.number + 1, end), ..self }
    }

    fn lines_from_end(&self) -> impl Iterator<Item = Line<'a>> {
        std::iter::successors(self.last_line(), |line| self.before(*line))
            .take(MAX_WRAPPING_LINES + 1)
    }

    /// The body, if it is a run of lines that count up, as a runtime shows a file.
    pub(super) fn numbered_body(self) -> Option<Self> {
        const LINES_CHECKED: usize = 8;
        let number = |line: Line<'_>| split_number(line.text).map(|(number, _)| number);
        let first = self.lines().take(MAX_WRAPPING_LINES).find(|line| number(*line).is_some())?;
        let last = self.lines_from_end().find(|line| number(*line).is_some())?;
        let body = self.starting_at(first).ending_after(last);
        let counts_up = body.lines().map(number).zip(number(first)?..).take(LINES_CHECKED);
        let counted = counts_up.filter(|&(found, expected)| found == Some(expected)).count();
        // Rows with as many tabs as their header, or all with the same several, are a table with ids.
        let tabs = |line: Line<'_>| line.text.matches('\t').count();
        let is_table = first.text.starts_with(|c: char| c.is_ascii_digit())
            && tabs(first) > 0
            && body.lines().take(LINES_CHECKED).all(|line| tabs(line) == tabs(first))
            && self.before(first).map_or(tabs(first) > 1, |header| tabs(header) == tabs(first))
            && !first.text.contains('→');
        (counted == LINES_CHECKED && !is_table).then_some(Self { is_numbered: true, ..body })
    }

    pub(super) fn without_wrapping(self) -> Self {
        let is_header = |line: &Line<'_>| {
            let text = line.text.trim_end();
            text == "Output:"
                || is_wrapper_tag(text)
                || HEADERS.iter().any(|it| text.starts_with(it))
        };
        let first = self.lines().take(MAX_WRAPPING_LINES).find(|line| !is_header(line));
        let body = first.map_or(self, |first| self.starting_at(first));
        let reminder = body.lines_from_end().find(|line| line.text == "<system-reminder>");
        let is_trailer = |line: &Line<'_>| {
            let text = line.text.trim();
            text.is_empty()
                || is_wrapper_tag(text)
                || TRAILERS.iter().any(|it| text.starts_with(it))
                || reminder.is_some_and(|reminder| line.number > reminder.number)
        };
        let last = body.lines_from_end().find(|line| !is_trailer(line));
        last.map_or(body, |last| body.ending_after(last))
    }
}

/// Splits `    12→text`, `    12\ttext`, `12: text` or `00012| text`.
pub(super) fn split_number(line: &str) -> Option<(usize, &str)> {
    let padded = line.trim_start_matches(' ');
    let (digits, rest) =
        padded.split_at(padded.bytes().take(9).take_while(u8::is_ascii_digit).count());
    let text = match rest.as_bytes().first() {
        None => rest,
        Some(b'\t') => &rest[1..],
        Some(b':' | b'|') => rest[1..].strip_prefix(' ').or((rest.len() == 1).then_some(""))?,
        _ => rest.strip_prefix('→')?,
    };
    Some((digits.parse().ok()?, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_is_told_from_the_body() {
        let numbered = |format: fn(usize) -> String| (1..=9).map(format).collect::<String>();
        let cat = format!("The file a.py:\n{}\n<note_1>", numbered(|n| format!("{n:6}\tx\r\n")));
        let table = format!("id\tname\n{}", numbered(|n| format!("{n}\tx\n")));
        for (text, first, body_lines, wrapping) in [
            (&*cat, "x", 9, 3),
            (&numbered(|n| format!("{n:6}→ x\n")), " x", 9, 0),
            (&numbered(|n| format!("{n}\tx\n")), "x", 9, 0),
            (&table, "id\tname", 10, 0),
            ("<untrusted_context>\nOutput: a\nb\nExit Code: 1\n</untrusted_context>", "a", 2, 3),
            ("a\n\n<system-reminder>\nStop now.\n</system-reminder>\n", "a", 1, 4),
            ("<tool_output>\nExit code: 1\nOutput:\na\nb\n</tool_output>\n", "a", 2, 4),
            ("<html>\na\n</html>", "<html>", 3, 0),
        ] {
            let source = Source::new(text);
            let found = (source.lines().next().unwrap().text, source.lines().count());
            assert_eq!(
                (found, source.wrapping().count()),
                ((first, body_lines), wrapping),
                "{text}"
            );
            assert_eq!(source.body_lines(), body_lines);
        }
    }
}
