//! The forms in which `grep` and its kin print matches.

use crate::views::overview::paths::names::{SEPARATORS, extension, file_name, without_drive};
use crate::views::overview::paths::plain;
use crate::views::overview::source::Source;

const SAMPLE_LINES: usize = 200;
const MAX_PATH_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Format {
    /// A file's path has a line of its own, above its matches.
    pub(super) has_headings: bool,
    is_numbered: bool,
    /// Lines around the matches are printed too, with `-` in place of `:`.
    pub(super) has_context: bool,
}

/// What one line of a search's output is.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Role<'t> {
    Heading(&'t str),
    /// `path` is `None` below a heading.
    Match {
        path: Option<&'t str>,
        text: &'t str,
    },
    /// A blank line, or the `--` between two runs of context.
    Break,
    /// Context, or a line that is no part of the search.
    Other,
}

impl Format {
    pub(super) fn of(source: &Source<'_>) -> Option<Self> {
        let sample: Vec<_> = source.lines().take(SAMPLE_LINES).map(plain).collect();
        let is_context = |it: &str| it == "--" || after_number(it, '-').is_some() || has_dash(it);
        let has_context =
            sample.iter().filter(|it| is_context(head(it))).count() * 8 > sample.len();
        [(false, true), (true, true), (false, false)]
            .map(|(has_headings, is_numbered)| Self { has_headings, is_numbered, has_context })
            .into_iter()
            .find(|format| format.explains(sample.iter().map(|line| &**line)))
    }

    pub(super) fn role(self, line: &str) -> Role<'_> {
        if line.is_empty() || line == "--" {
            return Role::Break;
        }
        if self.has_headings {
            if let Some(text) = after_number(line, ':') {
                return Role::Match { path: None, text };
            }
            let is_heading = line.len() <= MAX_PATH_BYTES
                && after_number(line, '-').is_none()
                && !without_drive(line).contains(':');
            return if is_heading && is_path(line) { Role::Heading(line) } else { Role::Other };
        }
        let found = self.split(line).or_else(|| {
            // `git grep` puts a revision before the path.
            let (revision, rest) = line.split_at(head(line).find(':')? + 1);
            let (path, text) = self.split(rest).filter(|(path, _)| is_file(path))?;
            let is_revision = !revision.contains(' ') && !has_dash(revision);
            is_revision.then(|| (&line[..revision.len() + path.len()], text))
        });
        found.map_or(Role::Other, |(path, text)| Role::Match { path: Some(path), text })
    }

    /// The text of `line`, if it is a match in the file at `path`. This is quicker than [`Self::role`].
    pub(super) fn match_in<'t>(self, path: &str, line: &'t str) -> Option<&'t str> {
        let rest = line.strip_prefix(path)?.strip_prefix(':')?;
        if self.is_numbered { after_number(rest, ':') } else { Some(rest) }
    }

    fn split(self, line: &str) -> Option<(&str, &str)> {
        let drive = line.len() - without_drive(line).len();
        let path = &line[..drive + memchr::memchr(b':', head(&line[drive..]).as_bytes())?];
        let text = self.match_in(path, line)?;
        let is_context = self.has_context && has_dash(path);
        (is_path(path) && !is_context && (self.is_numbered || is_file(path)))
            .then_some((path, text))
    }

    /// Whether most of `lines` are in this format, and are not a compiler's or a test runner's.
    fn explains<'t>(self, lines: impl Iterator<Item = &'t str>) -> bool {
        let (mut total, mut matches, mut context, mut is_in_file) = (0, 0, 0, false);
        for line in lines {
            match self.role(line) {
                Role::Break => continue,
                Role::Heading(path) => {
                    is_in_file |= is_file(path);
                    context += usize::from(is_file(path));
                }
                Role::Match { path, text } => {
                    is_in_file |= path.is_some_and(is_file);
                    matches += usize::from(is_in_file && !self.is_message(text));
                }
                Role::Other => {
                    let is_context = has_dash(head(line)) || after_number(line, '-').is_some();
                    context += usize::from(self.has_context && is_context);
                }
            }
            total += 1;
        }
        matches > context / 100 && (matches + context) * 10 >= total * 8
    }

    /// Whether `text` is what a tool says about a file, and not a line of the file.
    fn is_message(self, text: &str) -> bool {
        let is_spaced = |text: &str| text.starts_with(' ') && !text.starts_with("  ");
        if !self.is_numbered {
            let is_count = text.bytes().all(|byte| byte.is_ascii_digit());
            let has_place = after_number(text, ':').is_some();
            return is_count
                || has_place
                || is_spaced(text)
                || text.starts_with([':', '/']) && !text.starts_with("// ");
        }
        let severities = [" error", " warning", " note", " fatal", " Error", " Warning"];
        after_number(text, ':').is_some_and(is_spaced)
            || after_number(text, ' ').is_some()
            || severities.iter().any(|severity| text.starts_with(severity))
    }
}

/// The start of `line`, where a path could be.
fn head(line: &str) -> &str {
    &line[..line.floor_char_boundary(MAX_PATH_BYTES)]
}

fn after_number(text: &str, separator: char) -> Option<&str> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    text[digits..].strip_prefix(separator).filter(|_| digits > 0)
}

/// Whether `text` starts as a line of context does, with a file's path and a dash.
fn has_dash(text: &str) -> bool {
    let word = without_drive(text).split([' ', '\t', ':']).next().unwrap_or_default();
    word.match_indices('-').any(|(at, _)| {
        let (path, rest) = (&word[..at], &word[at + 1..]);
        let is_numbered = after_number(rest, '-').is_some_and(|it| extension(it).is_none());
        let is_last_name = !rest.contains(SEPARATORS) || rest.starts_with('/');
        extension(path).is_some() && (is_last_name || after_number(rest, '-').is_some())
            || is_numbered && is_last_name && path.contains(SEPARATORS)
    })
}

fn is_path(text: &str) -> bool {
    let is_odd = |byte| matches!(byte, b'"' | b'<' | b'>' | b'|' | b'*' | b';' | b'\t' | b'{');
    let name = file_name(text);
    !text.starts_with([' ', '[', '#'])
        && !text.bytes().fold(false, |any, byte| any | is_odd(byte))
        && name.contains(char::is_alphabetic)
        && (memchr::memchr(b' ', text.as_bytes()).is_none()
            || (extension(name).is_some() && !text.contains(" -")))
}

/// Whether `path` could hardly be anything but a file's.
fn is_file(path: &str) -> bool {
    path.contains(SEPARATORS) || extension(path).is_some()
}
