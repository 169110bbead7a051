//! Collects paths into a tree of bounded size. A path that gets no node still counts in its folder.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::RangeInclusive;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::names::is_cache;
use crate::hints::Keywords;
use crate::views::overview::source::Line;

/// Every path gets a node until there are this many.
const FREE_NODES: usize = 24_000;
const MAX_NODES: usize = 1 << 16;

/// After that, each depth gets this many more folders and as many files, so that one huge folder
/// cannot crowd out those that follow it.
const NODES_PER_DEPTH: usize = 1500;
const DEPTHS: usize = 10;

/// Caches mostly stay closed, so they get this fraction of those nodes, on an account of their own.
const CACHE_DIVISOR: usize = 4;

/// And each keyword gets this many more files.
const FILES_PER_KEYWORD: usize = 32;

const MAX_DEPTH: usize = 48;
const MAX_NAME_BYTES: usize = 255;
const MAX_REPEATS: usize = 7;

/// The node above the first name of every path.
pub(super) const TOP: usize = 0;

pub(crate) struct PathTree<'a> {
    /// Each node comes after its parent.
    nodes: Vec<Node<'a>>,
    /// By a hash of the parent and the name.
    ids: FxHashMap<u64, usize>,
    separator: char,
    keywords: &'a Keywords,
    /// By depth, then by whether a node is in a cache, then by whether it is a folder.
    kept_by_depth: [[[usize; 2]; 2]; DEPTHS],
    kept_by_keyword: [usize; Keywords::MAX],
    /// The latest folder and its place, since the next path is mostly in it too.
    latest: (String, Place),
}

/// The node of a folder, or else that of its nearest ancestor that has one.
#[derive(Clone, Copy)]
struct Place {
    id: usize,
    is_exact: bool,
}

#[derive(Default)]
pub(crate) struct Node<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) parent: usize,
    pub(super) children: Vec<usize>,
    depth: u16,
    /// This folder is a cache, or is in one.
    is_cache: bool,
    pub(crate) is_folder: bool,
    /// The first line that lists this path. A folder may only be implied by the paths in it.
    pub(crate) line: Option<Line<'a>>,
    /// The numbers of the next few lines that list it again.
    pub(crate) repeats: Vec<usize>,
    pub(crate) remark: Option<&'static str>,
    /// How many paths are listed below this one, at any depth.
    pub(crate) entries: usize,
    /// The sums of the amounts of this path and those below it.
    pub(crate) amounts: [usize; 2],
    /// The lines about the paths below this one.
    pub(crate) span: Option<RangeInclusive<usize>>,
}

/// What the source says about one path.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub(crate) line: Line<'a>,
    pub(crate) last_line: usize,
    /// Numbers to add up by folder, such as the lines added and removed.
    pub(crate) amounts: [usize; 2],
    pub(crate) remark: Option<&'static str>,
    pub(crate) is_folder: bool,
}

impl<'a> Entry<'a> {
    pub(crate) fn at(line: Line<'a>) -> Self {
        Self { line, last_line: line.number, amounts: [0; 2], remark: None, is_folder: false }
    }
}

impl Node<'_> {
    /// The span as the `lines` query takes it.
    pub(crate) fn lines(&self) -> String {
        self.span.as_ref().map_or_else(String::new, |it| format!("{}-{}", it.start(), it.end()))
    }

    fn count(&mut self, entries: usize, amounts: [usize; 2], lines: RangeInclusive<usize>) {
        self.entries += entries;
        self.amounts = [self.amounts[0] + amounts[0], self.amounts[1] + amounts[1]];
        let (first, last) = self.span.take().unwrap_or(lines.clone()).into_inner();
        self.span = Some(first.min(*lines.start())..=last.max(*lines.end()));
    }
}

impl<'a> PathTree<'a> {
    /// A tree for about `paths` paths.
    pub(crate) fn new(keywords: &'a Keywords, paths: usize) -> Self {
        let capacity = (paths + paths / 4).min(FREE_NODES + 4 * NODES_PER_DEPTH);
        let mut nodes = Vec::with_capacity(capacity);
        nodes.push(Node { is_folder: true, ..Node::default() });
        Self {
            nodes,
            ids: FxHashMap::with_capacity_and_hasher(capacity.min(FREE_NODES), FxBuildHasher),
            separator: '/',
            keywords,
            kept_by_depth: [[[0; 2]; 2]; DEPTHS],
            kept_by_keyword: [0; Keywords::MAX],
            latest: (String::new(), Place { id: TOP, is_exact: true }),
        }
    }

    pub(crate) fn add(&mut self, path: &str, entry: Entry<'a>) {
        let slash = memchr::memrchr(b'/', path.as_bytes());
        if self.nodes.len() < FREE_NODES && slash.is_none() && path.contains('\\') {
            self.separator = '\\';
        }
        let trimmed = path.trim_end_matches(self.separator);
        let last = slash.filter(|&at| self.separator == '/' && at < trimmed.len());
        let last = last.or_else(|| trimmed.rfind(self.separator));
        let (folder, name) = trimmed.split_at(last.map_or(0, |at| at + 1));
        let is_folder = entry.is_folder || trimmed.len() < path.len();
        self.add_in(folder, name, Entry { is_folder, ..entry });
    }

    /// Adds `name` to `folder`, which is empty or ends with a separator.
    pub(crate) fn add_in(&mut self, folder: &str, name: &str, entry: Entry<'a>) {
        let place = self.place(folder, false);
        let is_wanted = self.nodes.len() >= FREE_NODES
            && !self.nodes[place.id].is_cache
            && self.has_rare_keyword(name);
        let Place { id: parent, is_exact } =
            if is_wanted { self.place(folder, true) } else { place };
        // A name mostly ends its line, and then needs no copy.
        let ending = entry.line.text.strip_suffix(name).map(|it| &entry.line.text[it.len()..]);
        let id = is_exact
            .then(|| self.child(parent, (name, ending), entry.is_folder, is_wanted))
            .flatten();
        let lines = entry.line.number..=entry.last_line;
        let Some(node) = id.map(|id| &mut self.nodes[id]) else {
            return self.nodes[parent].count(1, entry.amounts, lines);
        };
        node.amounts = [node.amounts[0] + entry.amounts[0], node.amounts[1] + entry.amounts[1]];
        let is_new = node.line.is_none();
        if is_new {
            (node.line, node.remark) = (Some(entry.line), entry.remark);
        } else if node.repeats.len() < MAX_REPEATS {
            node.repeats.push(entry.line.number);
        }
        self.nodes[parent].count(is_new.into(), [0; 2], lines);
    }

    /// Notes that the list of what is in `folder` starts at the line `number`.
    pub(crate) fn start_folder(&mut self, folder: &str, number: usize) {
        let Place { id, .. } = self.place(folder, false);
        self.nodes[id].count(0, [0; 2], number..=number);
    }

    /// The nodes, with each folder's counts added up, and the separator of their paths.
    pub(super) fn finish(mut self) -> (Vec<Node<'a>>, char) {
        for id in (1..self.nodes.len()).rev() {
            let Node { parent, entries, amounts, line, ref span, .. } = self.nodes[id];
            if let Some(lines) = span.clone().or(line.map(|line| line.number..=line.number)) {
                self.nodes[parent].count(entries, amounts, lines);
            }
        }
        (self.nodes, self.separator)
    }

    fn has_rare_keyword(&mut self, name: &str) -> bool {
        self.keywords.set_in(name.as_bytes()).iter().fold(false, |is_rare, keyword| {
            self.kept_by_keyword[keyword] += 1;
            is_rare || self.kept_by_keyword[keyword] <= FILES_PER_KEYWORD
        })
    }

    fn place(&mut self, folder: &str, is_wanted: bool) -> Place {
        if self.latest.0 != folder || is_wanted {
            let mut place = Place { id: TOP, is_exact: true };
            let path = folder.strip_suffix(self.separator);
            let separator = self.separator;
            for name in path.into_iter().flat_map(|path| path.splitn(MAX_DEPTH, separator)) {
                let Some(id) = self.child(place.id, (name, None), true, is_wanted) else {
                    place.is_exact = false;
                    break;
                };
                place.id = id;
            }
            folder.clone_into(&mut self.latest.0);
            self.latest.1 = place;
        }
        self.latest.1
    }

    /// Finds the node `name` in `parent`, or makes it if there is room.
    fn child(
        &mut self,
        parent: usize,
        (name, in_source): (&str, Option<&'a str>),
        is_folder: bool,
        is_wanted: bool,
    ) -> Option<usize> {
        let key = FxBuildHasher.hash_one((parent, name));
        if let Some(&id) = self.ids.get(&key) {
            self.nodes[id].is_folder |= is_folder;
            return Some(id);
        }
        let (id, above) = (self.nodes.len(), &self.nodes[parent]);
        let (depth, is_in_cache) = (above.depth.saturating_add(1), above.is_cache);
        let divisor = if is_in_cache { CACHE_DIVISOR } else { 1 };
        if id >= FREE_NODES / divisor && !is_wanted {
            let kept = &mut self.kept_by_depth[usize::from(depth).min(DEPTHS) - 1]
                [usize::from(is_in_cache)];
            let kept = &mut kept[usize::from(is_folder)];
            if *kept >= NODES_PER_DEPTH / divisor {
                return None;
            }
            *kept += 1;
        }
        if id >= MAX_NODES || name.len() > MAX_NAME_BYTES {
            return None;
        }
        let (is_cache, name) = (
            is_in_cache || is_cache(name),
            in_source.map_or_else(|| name.to_owned().into(), Cow::from),
        );
        self.nodes.push(Node { name, parent, depth, is_cache, is_folder, ..Node::default() });
        self.nodes[parent].children.push(id);
        self.ids.insert(key, id);
        Some(id)
    }
}
