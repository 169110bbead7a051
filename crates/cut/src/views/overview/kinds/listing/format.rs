//! The forms of a file listing, and what one line says in each.

use crate::views::overview::paths::names::{SEPARATORS, extension, without_drive};
use crate::views::overview::paths::plain;
use crate::views::overview::source::Source;

const SAMPLE_LINES: usize = 200;
const MIN_ENTRIES: usize = 8;

/// A longer line is no part of a listing.
pub(super) const MAX_LINE_BYTES: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    /// A path on each line, as from `find`, `du` or `ls -l`.
    Paths,
    /// A heading for each folder and then its names, as from `ls -R`.
    Blocks,
    /// Names that are indented below their folders, as from `tree`.
    Tree,
}

/// A line that lists one path.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Listed<'t> {
    pub(super) path: &'t str,
    pub(super) is_folder: bool,
    /// The line says more than the path, such as a time.
    pub(super) has_details: bool,
    pub(super) size: Option<f32>,
}

impl Format {
    pub(super) fn of(source: &Source<'_>) -> Option<Self> {
        let sample = source.lines().take(SAMPLE_LINES);
        let sample = sample.take_while(|line| line.text.len() <= MAX_LINE_BYTES);
        let sample: Vec<_> = sample.map(plain).collect();
        let lines: Vec<&str> = sample.iter().map(|it| &**it).filter(|it| !is_filler(it)).collect();
        let is_most = |count: usize| count >= MIN_ENTRIES && count * 10 >= lines.len() * 8;

        // `cargo tree` and `npm ls` draw the same branches, with a version after each name.
        let is_file = |name: &str| extension(name).is_some() || !name.contains([' ', '@', ':']);
        let branches = lines.iter().filter_map(|line| branch(line));
        let has_bullets = lines.iter().any(|line| line.trim_start().starts_with("- "));
        let has_root = lines.iter().take(4).any(|it| it.starts_with("- ") && it.ends_with('/'));
        if (has_root || !has_bullets) && is_most(branches.filter(|it| is_file(it.1)).count()) {
            return Some(Self::Tree);
        }

        let after_blanks = sample.windows(2).filter(|pair| pair[0].is_empty());
        let (headings, others): (Vec<_>, Vec<_>) = after_blanks
            .partition(|pair| heading(&pair[1]).is_some_and(|it| it.contains(SEPARATORS)));
        let is_name = |name: &str| !name.contains([' ', ':']) || extension(name).is_some();
        let in_block = |line: &&&str| {
            heading(line).is_some()
                || long_entry(line).is_some()
                || (!line.starts_with("  ") && columns(line).all(is_name))
        };
        let starts_with_heading = lines.iter().take(3).any(|it| heading(it).is_some());
        if headings.len() > others.len() * 4 && is_most(lines.iter().filter(in_block).count()) {
            return Some(Self::Blocks);
        }

        let (mut files, mut rows_of_files, mut previous_top) = (0, 0, None);
        for line in &lines {
            let path = path_entry(line).map(|listed| listed.path).unwrap_or_default();
            let top = path.split_once(SEPARATORS).map(|(top, _)| top);
            let is_plain = |path: &str| !path.contains([' ', ',', '@', '(']);
            let is_file = extension(path).is_some() && is_plain(path);
            let has_same_top = top.is_some_and(is_plain) && top == previous_top;
            files += usize::from(is_file || has_same_top || long_entry(line).is_some());
            let has_files = columns(line).filter(|it| extension(it).is_some()).count() > 1;
            rows_of_files += usize::from(has_files && columns(line).all(is_plain));
            previous_top = top;
        }
        if is_most(files) {
            return Some(if starts_with_heading { Self::Blocks } else { Self::Paths });
        }
        (is_most(rows_of_files)
            && !lines.iter().any(|it| it.contains('/') && heading(it).is_none()))
        .then_some(Self::Blocks)
    }
}

/// Whether `line` is blank, or the `total` that `ls -l` starts a folder with.
pub(super) fn is_filler(line: &str) -> bool {
    line.is_empty() || line.strip_prefix("total ").and_then(size).is_some()
}

/// The folder in a heading of `ls -R`.
pub(super) fn heading(line: &str) -> Option<&str> {
    let folder = line.strip_suffix(':')?.trim_matches('\'');
    let first_word = folder.split(' ').next()?;
    (is_path(folder) && (first_word == folder || first_word.contains(SEPARATORS))).then_some(folder)
}

/// The names on a line of `ls`, which has a tab or two spaces between them.
pub(super) fn columns(line: &str) -> impl Iterator<Item = &str> {
    let mut rest = line;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let bytes = rest.as_bytes();
        let is_end = |&at: &usize| {
            bytes[at] == b'\t' || bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace)
        };
        let end = memchr::memchr2_iter(b' ', b'\t', bytes).find(is_end).unwrap_or(bytes.len());
        let name;
        (name, rest) = rest.split_at(end);
        (!name.is_empty()).then(|| name.trim_matches('\''))
    })
}

/// The indent in characters and the name on a line of `tree`, or of a nested list.
pub(super) fn branch(line: &str) -> Option<(usize, &str)> {
    let mut rest = line;
    let mut indent = 0;
    let name = loop {
        let mut marks = ["├── ", "└── ", "|-- ", "`-- ", "- "].iter();
        if let Some(name) = marks.find_map(|mark| rest.strip_prefix(mark)) {
            break name;
        }
        rest = rest.strip_prefix([' ', '\u{a0}', '│', '|'])?;
        indent += 1;
    };
    let after_details = name.strip_prefix('[').and_then(|rest| rest.split_once("]  "));
    Some((indent, without_target(after_details.map_or(name, |(_, name)| name))))
}

/// A line of `ls -l` or `find -ls`.
pub(super) fn long_entry(line: &str) -> Option<Listed<'_>> {
    let line = line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
    let [kind @ (b'-' | b'b'..=b's'), b'r' | b'-', b'w' | b'-', _, b'r' | b'-', b'w' | b'-', ..] =
        line.as_bytes()
    else {
        return None;
    };
    let (mut rest, mut bytes) = (line, None);
    for nth in 0..10 {
        let word;
        (word, rest) = first_word(rest)?;
        bytes = size(word).filter(|_| nth == 3 || nth == 4).or(bytes);
        let is_year = nth >= 6 && word.len() == 4 && word.bytes().all(|it| it.is_ascii_digit());
        if nth >= 4 && (is_year || word.contains(':')) {
            let zone =
                first_word(rest).filter(|it| it.0.len() == 5 && it.0.starts_with(['+', '-']));
            let path = without_target(zone.map_or(rest, |(_, rest)| rest)).trim_matches('\'');
            return Some(Listed { path, is_folder: *kind == b'd', has_details: true, size: bytes });
        }
    }
    None
}

/// A path, with any sizes, times and one-letter codes before it, or numbers after it.
pub(super) fn path_entry(line: &str) -> Option<Listed<'_>> {
    let mut listed = Listed { path: line.trim_ascii(), ..Listed::default() };
    if memchr::memchr2(b' ', b'\t', listed.path.as_bytes()).is_some() {
        if let Some(listed) = long_entry(line) {
            return Some(listed);
        }
        let is_number = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                && word.bytes().all(|it| it.is_ascii_digit() || b".,:+-BGKMTZk".contains(&it))
        };
        while let Some((word, rest)) = first_word(listed.path)
            && (is_number(word) || word == "??" || matches!(word.as_bytes(), [b'A'..=b'z']))
        {
            listed = Listed { path: rest, has_details: true, size: size(word), ..listed };
        }
        while let Some((rest, word)) = listed.path.rsplit_once([' ', '\t'])
            && is_number(word)
        {
            listed =
                Listed { path: rest.trim_end(), has_details: true, size: size(word), ..listed };
        }
        // A path with a space has to be told from a command and from a sentence.
        if let Some((word, _)) = first_word(listed.path) {
            let has_argument = listed.path.contains(" /") || listed.path.contains(" ./");
            let is_file = extension(listed.path).is_some() && !listed.path.contains(" -");
            if has_argument || !(is_file || word.contains(SEPARATORS)) {
                return None;
            }
        }
    }
    is_path(listed.path).then_some(listed)
}

fn is_path(text: &str) -> bool {
    let is_odd = |byte| matches!(byte, b':' | b'"' | b'<' | b'>' | b'|' | b'*' | b';' | b'\t');
    // A list of paths in a program or a build file has commas, quotes or continued lines.
    let is_in_code = text.ends_with(',')
        || text.ends_with(" \\")
        || (text.starts_with('\'') && !text.ends_with('\''));
    !text.is_empty()
        && !is_in_code
        && !without_drive(text).bytes().fold(false, |any, byte| any | is_odd(byte))
}

/// The first word of `text` and what follows it, if anything does.
fn first_word(text: &str) -> Option<(&str, &str)> {
    let end = text.bytes().position(|byte| byte == b' ' || byte == b'\t')?;
    Some((&text[..end], text[end..].trim_ascii_start()))
}

/// `name` without what it links to.
fn without_target(name: &str) -> &str {
    let arrow = memchr::memchr(b'>', name.as_bytes());
    arrow.and_then(|at| name[..at].strip_suffix(" -")).unwrap_or(name)
}

/// A size such as `512` or `4.0K`. A fraction with no unit is a time.
fn size(word: &str) -> Option<f32> {
    let units = [('K', 1e3), ('M', 1e6), ('G', 1e9), ('T', 1e12)];
    let scaled = units.iter().find_map(|&(unit, scale)| Some((word.strip_suffix(unit)?, scale)));
    let whole = || word.bytes().all(|byte| byte.is_ascii_digit()).then_some((word, 1.0));
    scaled.or_else(whole).and_then(|(number, scale)| Some(number.parse::<f32>().ok()? * scale))
}
