//! Reads a listing of any format into a tree of paths.

use super::format::{
    Format, Listed, MAX_LINE_BYTES, branch, columns, heading, is_filler, long_entry, path_entry,
};
use crate::hints::Keywords;
use crate::views::overview::paths::names::file_name;
use crate::views::overview::paths::{Entry, PathTree, plain};
use crate::views::overview::source::{Line, Source};

const MAX_REMARKS: usize = 64;
const MAX_LARGEST: usize = 24;

pub(super) struct Listing<'a> {
    pub(super) tree: PathTree<'a>,
    /// The first lines that list nothing, such as a command or a warning, and the count of all.
    pub(super) remarks: Vec<Line<'a>>,
    pub(super) remark_count: usize,
    /// How many lines give a size or a time.
    pub(super) detailed: usize,
    /// The lines with the largest sizes, the largest first.
    pub(super) largest: Vec<(f32, Line<'a>)>,
    /// The path, with a separator at its end, of the latest heading or branch.
    folder: String,
    /// The indent of each branch in `folder`, and the length of the path above it.
    branches: Vec<(usize, usize)>,
}

impl<'a> Listing<'a> {
    pub(super) fn read(source: &Source<'a>, format: Format, keywords: &'a Keywords) -> Self {
        let (remarks, largest, folder, branches) = Default::default();
        let tree = PathTree::new(keywords, source.body_lines());
        let mut listing =
            Self { tree, remarks, remark_count: 0, detailed: 0, largest, folder, branches };
        let first_listed =
            if format == Format::Blocks { listing.find_first_block(source) } else { 0 };
        for line in source.lines() {
            let is_read = line.number >= first_listed && line.text.len() <= MAX_LINE_BYTES && {
                let text = plain(line);
                is_filler(&text)
                    || match format {
                        Format::Paths => listing.read_path(line, &text),
                        Format::Blocks => listing.read_block(line, &text),
                        Format::Tree => listing.read_branch(line, &text),
                    }
            };
            if !is_read {
                listing.remark_count += 1;
                listing.remarks.extend((listing.remark_count <= MAX_REMARKS).then_some(line));
            }
        }
        listing
    }

    /// The number of the line where the blocks start. BSD's `ls` gives its first block no heading,
    /// so that block's folder is the one above the second's.
    fn find_first_block(&mut self, source: &Source<'a>) -> usize {
        let mut follows_blank = false;
        for (nth, line) in source.lines().enumerate() {
            match heading(&plain(line)) {
                Some(folder) if follows_blank && nth > 2 => {
                    self.folder.push_str(&folder[..folder.len() - file_name(folder).len()]);
                    break;
                }
                Some(_) => return line.number,
                None => follows_blank = line.text.is_empty(),
            }
        }
        0
    }

    fn read_path(&mut self, line: Line<'a>, text: &str) -> bool {
        let Some(listed) = path_entry(text) else { return false };
        if let Some(entry) = self.entry(line, &listed) {
            self.tree.add(listed.path, entry);
        }
        true
    }

    fn read_block(&mut self, line: Line<'a>, text: &str) -> bool {
        if let Some(folder) = heading(text) {
            self.enter(0, folder);
            self.tree.start_folder(&self.folder, line.number);
        } else if let Some(listed) = long_entry(text) {
            if let Some(entry) = self.entry(line, &listed) {
                self.tree.add_in(&self.folder, listed.path.trim_end_matches('/'), entry);
            }
        } else if memchr::memchr(b':', text.as_bytes()).is_some() && text.contains(": ") {
            return false;
        } else {
            for name in columns(text).filter(|name| !matches!(*name, "." | ".." | "./" | "../")) {
                let entry = Entry { is_folder: name.ends_with('/'), ..Entry::at(line) };
                self.tree.add_in(&self.folder, name.trim_end_matches(['/', '*']), entry);
            }
        }
        true
    }

    fn read_branch(&mut self, line: Line<'a>, text: &str) -> bool {
        let Some((indent, name)) = branch(text) else {
            let root = path_entry(text).filter(|root| !root.path.contains(' '));
            self.branches.truncate(if root.is_some() { 0 } else { usize::MAX });
            return root.map(|root| self.enter(0, root.path)).is_some();
        };
        let depth = self.branches.partition_point(|&(above, _)| above < indent);
        let above = self.branches.get(depth).map_or(self.folder.len(), |&(_, length)| length);
        self.branches.truncate(depth);
        self.branches.push((indent, above));
        let entry = Entry { is_folder: name.ends_with('/'), ..Entry::at(line) };
        let name = name.trim_end_matches('/');
        if above == 0 {
            self.tree.add(name, entry);
            self.enter(0, name);
        } else {
            self.tree.add_in(&self.folder[..above], file_name(name), entry);
            self.enter(above, file_name(name));
        }
        true
    }

    /// Makes the current folder `name`, below the first `above` bytes of the current one.
    fn enter(&mut self, above: usize, name: &str) {
        self.folder.truncate(above);
        self.folder.extend([name.trim_end_matches('/'), "/"]);
    }

    /// Notes the details of `listed`, and gives its entry unless it is `.` or `..`.
    fn entry(&mut self, line: Line<'a>, listed: &Listed<'_>) -> Option<Entry<'a>> {
        self.detailed += usize::from(listed.has_details);
        if let Some(size) = listed.size.filter(|_| !listed.is_folder) {
            let rank = self.largest.partition_point(|&(larger, _)| larger >= size);
            if rank < MAX_LARGEST {
                self.largest.insert(rank, (size, line));
                self.largest.truncate(MAX_LARGEST);
            }
        }
        let entry = Entry { is_folder: listed.is_folder, ..Entry::at(line) };
        (!matches!(listed.path, "." | "..")).then_some(entry)
    }
}
