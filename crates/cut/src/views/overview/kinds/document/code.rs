//! Source code in any common language, read by its indentation and a few keywords.

use super::Syntax;
use super::definition::{defined_name, is_statement, is_word_byte, split_word};
use super::role::{Content, Role, split_indent};
use super::scores::Reading;
use crate::views::overview::source::{Line, Source};

/// A longer line is data or minified code, and defines nothing.
const MAX_CODE_BYTES: usize = 400;

/// The `name` of a TOML table is looked for in this many of its lines.
const MAX_LINES_TO_NAME: usize = 16;

pub(crate) struct Code;

impl Syntax for Code {
    const NAME: &str = "source code";
    const READING: Reading = Reading::AnyPart;

    fn detects(source: &Source<'_>) -> bool {
        let (mut lines, mut code_lines, mut declarations) = (0, 0, 0);
        for (line, role) in Self::roles(source).take(600) {
            match role {
                Role::Blank | Role::Content(Content::Comment | Content::Boilerplate) => continue,
                _ if is_foreign(line.text) => return false,
                Role::Title { .. } | Role::Content(Content::Import | Content::Attribute) => {
                    declarations += 1;
                }
                _ if is_neutral(line.text) => continue,
                _ => code_lines += usize::from(is_code(line.text.trim_ascii())),
            }
            lines += 1;
        }
        let needed_percent = if declarations >= 3 { 35 } else { 55 };
        source.lines().next().is_some_and(|line| line.text.starts_with("#!/"))
            || (lines >= 8 && (code_lines + declarations) * 100 >= lines * needed_percent)
    }

    fn roles<'a>(source: &Source<'a>) -> impl Iterator<Item = (Line<'a>, Role<'a>)> {
        let mut scanner = Scanner { source: *source, open: None, previous: "", in_licence: false };
        source.lines().map(move |line| (line, scanner.role(line)))
    }
}

/// Whether `text` is a line of something that only quotes code: a failure, a diff or a guide.
fn is_foreign(text: &str) -> bool {
    ["E   ", "Traceback (most", "@@ -", "```", "error[", "FAIL"]
        .iter()
        .any(|start| text.starts_with(start) && !text.contains(" = "))
}

/// Whether `text` is an element of a list or closes one, which data has as much as code does.
fn is_neutral(text: &str) -> bool {
    let (indent, code) = split_indent(text);
    let code = without_comment(code);
    let is_string = ['"', '\''].iter().any(|&it| code.starts_with(it) && code.ends_with(it));
    (indent > 0 && (is_string || code.ends_with(',')) && !is_code(code))
        || matches!(code, "{" | "}" | "}," | "]")
}

/// `code` without a comment at its end.
fn without_comment(code: &str) -> &str {
    let is_comment = |&at: &usize| {
        [" # ", "\t#", " // ", " /* "]
            .iter()
            .any(|it| code.as_bytes()[at..].starts_with(it.as_bytes()))
    };
    let marks = memchr::memchr2_iter(b'#', b'/', code.as_bytes());
    marks
        .filter_map(|at| at.checked_sub(1))
        .find(is_comment)
        .map_or(code, |at| code[..at].trim_ascii_end())
}

fn is_code(code: &str) -> bool {
    let (word, rest) = split_word(code);
    if code.len() > MAX_CODE_BYTES || word.starts_with(|c: char| c.is_ascii_digit()) {
        return false;
    }
    let is_call =
        !word.is_empty() && rest.starts_with(['(', '.']) && code.ends_with([')', '(', ',']);
    let is_assignment = code.split(' ').take(4).any(|it| matches!(it, "=" | ":=" | "+=" | "<-"));
    let is_punctuated = code.ends_with([';', '{']) || code.starts_with(['}', ')']);
    let is_directive = ["#define", "#if", "#endif"].iter().any(|it| code.starts_with(it));
    is_directive
        || is_statement(word)
        || is_call
        || is_assignment
        || (is_punctuated && !code.starts_with('"'))
}

struct Scanner<'a> {
    source: Source<'a>,
    /// A comment or an import that goes on: the text that ends it, and what it is.
    open: Option<(&'static str, Content)>,
    /// The last line of code, which is empty at the start of a file.
    previous: &'a str,
    in_licence: bool,
}

impl<'a> Scanner<'a> {
    fn role(&mut self, line: Line<'a>) -> Role<'a> {
        let (indent, code) = split_indent(line.text);
        if code.is_empty() {
            self.in_licence &= self.open.is_some();
            return Role::Blank;
        }
        if let Some(banner) = Role::file_banner(code) {
            (self.open, self.previous) = (None, "");
            return banner;
        }
        if let Some((end, content)) = self.open {
            self.open.take_if(|_| contains(code, end));
            return Role::Content(content);
        }
        if let Some(content) = self.comment(line, code) {
            return Role::Content(content);
        }
        self.previous = code;
        if indent == 0 && is_import(code) {
            let end = [('(', ")"), ('{', "}")].into_iter().find(|(open, _)| code.ends_with(*open));
            self.open = end.map(|(_, end)| (end, Content::Import));
            return Role::Content(Content::Import);
        }
        if code.starts_with('@') || code.starts_with("#[") {
            return Role::Content(Content::Attribute);
        }
        // A table of TOML, or a section of an INI file.
        if let Some(name) = line.text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'))
            && self.source.after(line).is_some_and(|next| next.text.contains('='))
            && !name.contains([' ', ','])
        {
            let own_name = name.starts_with('[').then(|| self.name_key(line)).flatten();
            return Role::title(own_name.unwrap_or(name.trim_matches(['[', ']'])), 0);
        }
        let is_plain = code.len() <= MAX_CODE_BYTES;
        match is_plain.then(|| defined_name(code, indent == 0)).flatten() {
            Some(name) => Role::title(name, indent + 1),
            None if code.starts_with(['{', '}', ')', ']', '#']) => Role::MAIN,
            None if matches!(code, "end" | "where") || is_label(code) => Role::MAIN,
            None => Role::Outdent(indent + 1),
        }
    }

    /// The `name` in the table below `header`. The tables of a TOML array all have the same header.
    fn name_key(&self, header: Line<'a>) -> Option<&'a str> {
        let lines = self.source.lines_from(header).skip(1).take(MAX_LINES_TO_NAME);
        let lines = lines.map(|line| line.text.trim_ascii_start());
        lines.take_while(|text| !text.starts_with('[')).find_map(|text| {
            let value = text.strip_prefix("name")?.trim_ascii_start().strip_prefix('=')?;
            let (quote, rest) = value.trim_ascii_start().split_at_checked(1)?;
            let (name, _) = rest.split_once(quote).filter(|_| matches!(quote, "\"" | "'"))?;
            (!name.is_empty()).then_some(name)
        })
    }

    /// What `line` is, if it starts a comment or a docstring.
    fn comment(&mut self, line: Line<'a>, code: &str) -> Option<Content> {
        let (end, text) = match code.strip_prefix('r').unwrap_or(code).as_bytes() {
            [b'"', b'"', b'"', text @ ..] if self.opens_docstring(text) => (Some("\"\"\""), text),
            [b'\'', b'\'', b'\'', text @ ..] if self.opens_docstring(text) => (Some("'''"), text),
            [b'/', b'*', text @ ..] => (Some("*/"), text),
            [b'/', b'/', text @ ..]
            | [b'-', b'-', b' ', text @ ..]
            | [b'#', b' ' | b'#' | b'-' | b':', text @ ..] => (None, text),
            b"#" | b"--" => (None, &[][..]),
            _ => return None,
        };
        let end = end.filter(|end| !contains(&code[code.len() - text.len()..], end));
        if self.previous.is_empty() && !self.in_licence {
            self.in_licence =
                self.source.lines_from(line).take(3).any(|line| mentions_licence(line.text));
        }
        self.in_licence &= self.previous.is_empty();
        let content = if self.in_licence { Content::Boilerplate } else { Content::Comment };
        self.open = end.map(|end| (end, content));
        // The first line of a docstring sums it up, so it stays when the rest is folded.
        let is_summary = !code.starts_with(['/', '#', '-']) && !text.is_empty() && !self.in_licence;
        Some(if is_summary { Content::Main } else { content })
    }

    /// Whether three quotes and then `text` open a docstring, and do not close some other string.
    fn opens_docstring(&self, text: &[u8]) -> bool {
        self.previous.is_empty()
            || self.previous.ends_with(':')
            || text.first().is_some_and(u8::is_ascii_alphabetic)
    }
}

/// `str::contains` is slow with a mark that repeats one byte, such as three quotes.
fn contains(code: &str, mark: &str) -> bool {
    let (code, mark) = (code.as_bytes(), mark.as_bytes());
    memchr::memchr_iter(mark[0], code).any(|at| code[at..].starts_with(mark))
}

fn mentions_licence(text: &str) -> bool {
    ["Copyright", "License", "Licence", "SPDX-"].iter().any(|word| text.contains(word))
}

fn is_import(code: &str) -> bool {
    let (word, rest) = split_word(code.strip_prefix('#').unwrap_or(code));
    rest.starts_with(' ')
        && match word {
            "import" | "include" | "require" => true,
            "from" => rest.contains(" import "),
            "const" | "var" => rest.contains(" = require("),
            "use" | "using" => rest.ends_with([';', '{']),
            _ => false,
        }
}

/// Whether `code` is a label such as `public:` or `fail:`, which C outdents within a definition.
fn is_label(code: &str) -> bool {
    code.strip_suffix(':').is_some_and(|word| word.bytes().all(is_word_byte) && !is_statement(word))
}
