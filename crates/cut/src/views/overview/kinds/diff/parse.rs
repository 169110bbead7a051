//! Splits a unified diff into its files and the prose between them, a line at a time.

use crate::views::overview::paths::plain;
use crate::views::overview::source::Line;

const MAX_PATH_BYTES: usize = 1024;

/// The lines about one file, or a run of other lines, such as a commit's message.
#[derive(Clone)]
pub(super) struct Section<'a> {
    pub(super) first: Line<'a>,
    pub(super) last: usize,
    pub(super) file: Option<File<'a>>,
}

#[derive(Clone)]
pub(super) struct File<'a> {
    pub(super) path: String,
    /// The line of the header that best names the file.
    pub(super) heading: Line<'a>,
    /// The `@@` lines of the first hunk and of the latest.
    pub(super) hunks: Option<(Line<'a>, Line<'a>)>,
    pub(super) added: usize,
    pub(super) removed: usize,
    pub(super) status: Option<&'static str>,
    /// The header has had its `+++` line.
    is_named: bool,
}

#[derive(Default)]
pub(super) struct Parser<'a> {
    pub(super) section: Option<Section<'a>>,
    pub(super) commits: usize,
    /// The lines that the hunk still has, of the old file and of the new. Counting them is the only
    /// way to tell a removed line `-- a` from the header `--- a`.
    remaining: (usize, usize),
    /// The columns of marks before each line of the hunk. A merge has one for each parent.
    columns: usize,
}

impl<'a> Parser<'a> {
    /// Reads `line`, and gives the section that it ends, if any. `next` gives the line after it.
    pub(super) fn read(
        &mut self,
        line: Line<'a>,
        next: impl FnOnce() -> Option<Line<'a>>,
    ) -> Option<Section<'a>> {
        let text = plain(line);
        if self.continues_file(line, &text) {
            return self.extend(line);
        }
        self.remaining = (0, 0);
        let starts_file = ["diff -", "Index: ", "Binary files "]
            .iter()
            .any(|it| text.starts_with(it))
            || (text.starts_with("--- ") && next().is_some_and(|it| plain(it).starts_with("+++ ")));
        let starts_commit = is_commit(&text);
        self.commits += usize::from(starts_commit);
        let is_in_prose = self.section.as_ref().map(|section| section.file.is_none());
        if !starts_file && !starts_commit && is_in_prose.is_some_and(|it| it || text.is_empty()) {
            return self.extend(line);
        }
        let file = starts_file.then(|| File::starting(line, &text));
        self.section.replace(Section { first: line, last: line.number, file })
    }

    fn extend(&mut self, line: Line<'a>) -> Option<Section<'a>> {
        self.section.as_mut()?.last = line.number;
        None
    }

    fn continues_file(&mut self, line: Line<'a>, text: &str) -> bool {
        let Some(file) = self.section.as_mut().and_then(|section| section.file.as_mut()) else {
            return false;
        };
        let marks = &text.as_bytes()[..self.columns.min(text.len())];
        if self.remaining != (0, 0) && marks.iter().all(|mark| b" +-".contains(mark)) {
            let (is_added, is_removed) = (marks.contains(&b'+'), marks.contains(&b'-'));
            let is_old = if is_removed { marks[0] == b'-' } else { marks.first() != Some(&b'+') };
            file.added += usize::from(is_added);
            file.removed += usize::from(is_removed);
            self.remaining.0 = self.remaining.0.saturating_sub(is_old.into());
            self.remaining.1 = self.remaining.1.saturating_sub((!is_removed).into());
            return true;
        }
        if let Some((columns, remaining)) = hunk_header(text) {
            (self.columns, self.remaining) = (columns, remaining);
            file.hunks = Some((file.hunks.map_or(line, |(first, _)| first), line));
            return true;
        }
        // A runtime may have cut the middle out of a hunk, and a later one is still this file's.
        let is_stray = self.remaining != (0, 0) && !text.starts_with("diff -") && !is_commit(text);
        text.starts_with('\\') || is_stray || (!file.is_named && file.read_header(line, text))
    }
}

impl<'a> File<'a> {
    fn starting(heading: Line<'a>, text: &str) -> Self {
        let (path, hunks, status) = Default::default();
        let mut file = Self { path, heading, hunks, added: 0, removed: 0, status, is_named: false };
        if let Some(paths) = text.strip_prefix("diff --git ") {
            // Unless the file is renamed, which a later line says, the two paths are as long.
            file.set_path(paths.get(paths.len() / 2 + 1..).unwrap_or(paths));
        } else if !file.read_header(heading, text) {
            file.set_path(text.rsplit(' ').next().unwrap_or(text));
        }
        file
    }

    /// Reads a line between a file's first and its hunks, and says whether it is one.
    fn read_header(&mut self, line: Line<'a>, text: &str) -> bool {
        const SILENT: &[&str] = &[
            "====",
            "copy from ",
            "diff --git",
            "dissimilarity ",
            "index ",
            "mode ",
            "old mode ",
            "rename from ",
            "similarity ",
        ];
        let after = |start| text.strip_prefix(start);
        if let Some(path) = after("--- ").or_else(|| after("+++ ")) {
            self.is_named = text.starts_with('+');
            if path.starts_with("/dev/null") {
                self.status = Some(if self.is_named { "deleted" } else { "new" });
            } else {
                self.heading = line;
                self.set_path(path);
            }
        } else if let Some(path) = after("rename to ").or_else(|| after("copy to ")) {
            self.status = Some(if text.starts_with('r') { "renamed" } else { "copied" });
            self.set_path(&format!("b/{}", path.trim_matches('"')));
        } else if let Some(paths) = after("Binary files ").and_then(|it| it.strip_suffix(" differ"))
        {
            let new = paths.rsplit_once(" and ").filter(|_| self.path.is_empty());
            if let Some((_, path)) = new {
                self.set_path(path);
            }
            (self.status, self.is_named) = (Some(self.binary_status()), true);
        } else if text == "GIT binary patch" {
            self.status = Some(self.binary_status());
        } else if text.starts_with("new file ") {
            self.status = Some("new");
        } else if text.starts_with("deleted file ") {
            self.status = Some("deleted");
        } else if text.starts_with("new mode ") {
            self.status = Some("mode");
        } else if self.status.is_some_and(|status| status.ends_with("binary")) {
            return !text.contains(' ')
                || text.starts_with("literal ")
                || text.starts_with("delta ");
        } else {
            // Only a header of Subversion's goes on with Git's first line.
            let is_next_file = text.starts_with("diff ") && !self.heading.text.starts_with("Index");
            return !is_next_file && SILENT.iter().any(|start| text.starts_with(start));
        }
        true
    }

    fn binary_status(&self) -> &'static str {
        match self.status {
            Some("new") => "new binary",
            Some("deleted") => "deleted binary",
            _ => "binary",
        }
    }

    /// Takes the path from a header, without its time, its quotes and Git's `a/` or `b/`.
    fn set_path(&mut self, text: &str) {
        let path =
            text[..memchr::memchr(b'\t', text.as_bytes()).unwrap_or(text.len())].trim_matches('"');
        let path = path.strip_prefix("a/").or_else(|| path.strip_prefix("b/")).unwrap_or(path);
        path[..path.floor_char_boundary(MAX_PATH_BYTES)].clone_into(&mut self.path);
    }
}

/// Whether `text` starts a commit of `git log` or a mail of `git format-patch`.
pub(super) fn is_commit(text: &str) -> bool {
    let id = text.strip_prefix("commit ").or_else(|| text.strip_prefix("From "));
    id.is_some_and(|id| id.bytes().take_while(u8::is_ascii_hexdigit).count() >= 7)
}

/// The columns of marks, and the lengths of the old and the new side, in `@@ -1,5 +1,6 @@`.
fn hunk_header(text: &str) -> Option<(usize, (usize, usize))> {
    let ranges = text.strip_prefix("@@")?.trim_start_matches('@');
    let columns = text.len() - ranges.len() - 1;
    let length = |range: &str| range.split_once(',').map_or(Some(1), |(_, it)| it.parse().ok());
    let mut ranges = ranges.strip_prefix(" -")?.split(' ');
    let old = length(ranges.next()?)?;
    Some((columns, (old, length(ranges.nth(columns - 1)?.strip_prefix('+')?)?)))
}
