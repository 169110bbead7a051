//! Fits a tree of paths to a page.

use std::cell::OnceCell;

use super::priority::Priorities;
use super::rows::{Named, ROOT_MARK, Row, RowWriter, Style, path};
use super::tree::{Node, PathTree, TOP};
use crate::hints::Keywords;
use crate::views::overview::page::OverviewPage;
use crate::views::overview::source::Line;

/// The best matches of the hints whose folders keep their whole paths.
const SPELLED_OUT: usize = 10;

/// How often the room that shown lines free in the index is offered for more lines.
const MAX_ROUNDS: usize = 6;

/// A root with a longer path than this is worth [`ROOT_MARK`].
const SHORT_ROOT_BYTES: usize = 10;

pub(crate) struct Index<'a> {
    nodes: Vec<Node<'a>>,
    /// The deepest folder that holds every path.
    root: usize,
    separator: char,
    priorities: Priorities,
    caption: fn(&Node<'_>) -> String,
    /// The search for a plan that fits writes each caption many times.
    captions: Vec<OnceCell<Box<str>>>,
    /// Whether a node's line says all that the index would, so that the page needs only one of them.
    is_told_by_line: fn(&Node<'_>) -> bool,
    spelled_out: Vec<usize>,
}

/// How an index is written: its style, and how many of the best names it has.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    style: Style,
    names: usize,
}

impl<'a> Index<'a> {
    /// `caption` gives what is said of a file or a folder after its name.
    pub(crate) fn new(
        tree: PathTree<'a>,
        keywords: &Keywords,
        caption: fn(&Node<'_>) -> String,
    ) -> Self {
        let (nodes, separator) = tree.finish();
        let mut root = TOP;
        while let [only] = nodes[root].children[..]
            && !nodes[only].children.is_empty()
            && nodes[root].entries <= nodes[only].entries + 1
        {
            root = only;
        }
        let priorities = Priorities::new(&nodes, root, keywords);
        let (is_told_by_line, spelled_out) = ((|_| false) as fn(&Node<'_>) -> bool, Vec::new());
        let captions = vec![OnceCell::new(); nodes.len()];
        Self { nodes, root, separator, priorities, caption, captions, is_told_by_line, spelled_out }
    }

    /// Leaves out each file that `is_told_by_line` accepts once the page shows its line.
    pub(crate) fn omitting_shown(self, is_told_by_line: fn(&Node<'_>) -> bool) -> Self {
        Self { is_told_by_line, ..self }
    }

    /// Gives whole paths to the folders that match the hints, or hold a file that does.
    pub(crate) fn spelling_out_hints(self) -> Self {
        let folder =
            |&id: &usize| if self.nodes[id].is_folder { id } else { self.nodes[id].parent };
        let spelled_out = self.priorities.hinted.iter().take(SPELLED_OUT).map(folder).collect();
        Self { spelled_out, ..self }
    }

    /// The folder that holds every path, with the counts of all of them.
    pub(crate) fn root(&self) -> &Node<'a> {
        &self.nodes[self.root]
    }

    /// The lines of the entries whose names match the hints, the best first.
    pub(crate) fn hinted_lines(&self) -> impl Iterator<Item = Line<'a>> {
        self.priorities.hinted.iter().filter_map(|&id| self.nodes[id].line)
    }

    /// The lines of the entries outside the caches: each folder's together, the best folder first.
    pub(crate) fn lines_by_folder(&self) -> impl Iterator<Item = Line<'a>> {
        let mut is_taken = vec![false; self.nodes.len()];
        let open = &self.priorities.order[..self.priorities.open];
        let folders = open.iter().map(|&id| self.nodes[id].parent);
        folders
            .filter(move |&folder| !std::mem::replace(&mut is_taken[folder], true))
            .flat_map(|folder| &self.nodes[folder].children)
            .filter_map(|&id| self.nodes[id].line)
    }

    /// Gives `entry` the first line and the path of each folder, in the source's order.
    pub(crate) fn outline(&self, entry: &mut dyn FnMut(usize, &str)) {
        let open = self.priorities.order[..self.priorities.open].iter().chain([&self.root]);
        let start = |&id: &usize| Some((*self.nodes[id].span.as_ref()?.start(), id));
        let mut folders: Vec<_> = open.filter_map(start).collect();
        folders.sort_unstable();
        for (line, id) in folders {
            let path = path(&self.nodes, id, self.separator);
            entry(line, format!("{path} ({})", (self.caption)(&self.nodes[id])).trim_start());
        }
    }

    /// The first of `styles` that names every path in its bytes. Failing that, the caches stay closed.
    pub(crate) fn complete(
        &self,
        page: &OverviewPage<'_>,
        styles: &[(Style, usize)],
    ) -> Option<Plan> {
        let Priorities { order, open, .. } = &self.priorities;
        let counts = [Some(order.len()), Some(*open).filter(|&open| open < order.len())];
        counts.into_iter().flatten().find_map(|names| {
            let mut plans = styles.iter().map(|&(style, bytes)| (Plan { style, names }, bytes));
            plans.find(|&(plan, bytes)| self.fits(page, plan, bytes)).map(|(plan, _)| plan)
        })
    }

    /// The plan with the most names that fits in `bytes`.
    pub(crate) fn partial(&self, page: &OverviewPage<'_>, bytes: usize) -> Plan {
        let plan = |names| Plan { style: Style::Nested, names };
        let counts: Vec<_> = (1..=self.priorities.open.min(bytes)).collect();
        plan(counts.partition_point(|&names| self.fits(page, plan(names), bytes)))
    }

    /// Lets `fill` have the room that `plan` leaves, and again as the lines that it shows free more.
    pub(crate) fn fill_around(
        &self,
        page: &mut OverviewPage<'a>,
        plan: Plan,
        mut fill: impl FnMut(&mut OverviewPage<'a>),
    ) {
        let mut kept = usize::MAX;
        for _ in 0..MAX_ROUNDS {
            let needed = self.cost(page, plan);
            if needed >= kept {
                break;
            }
            kept = needed;
            page.keeping(kept, &mut fill);
        }
    }

    /// Writes the index: all of it above the line `above`, or else each row where its folder starts.
    pub(crate) fn write(&self, page: &mut OverviewPage<'_>, plan: Plan, above: Option<usize>) {
        for Row { line, text } in self.rows(page, plan) {
            page.summarize(above.unwrap_or(line), &text);
        }
    }

    fn fits(&self, page: &OverviewPage<'_>, plan: Plan, bytes: usize) -> bool {
        let bytes = bytes.min(page.left());
        // The names of the files alone rule out most plans.
        let nodes = self.priorities.order[..plan.names].iter().map(|&id| &self.nodes[id]);
        let files = nodes.filter(|it| it.children.is_empty() && !self.is_shown(page, it));
        plan.names <= page.room()
            && files.map(|it| it.name.len()).try_fold(bytes, usize::checked_sub).is_some()
            && self.cost(page, plan) <= bytes
    }

    fn is_shown(&self, page: &OverviewPage<'_>, node: &Node<'_>) -> bool {
        (self.is_told_by_line)(node) && node.line.is_some_and(|it| page.is_shown(it.number))
    }

    fn cost(&self, page: &OverviewPage<'_>, plan: Plan) -> usize {
        self.rows(page, plan).iter().map(|row| page.summary_cost(&row.text)).sum()
    }

    fn rows(&self, page: &OverviewPage<'_>, Plan { style, names: count }: Plan) -> Vec<Row> {
        let Self { ref nodes, root, separator, ref spelled_out, .. } = *self;
        let mut named = vec![Named::default(); nodes.len()];
        for &id in self.priorities.order[..count].iter().rev() {
            let Node { parent, entries, line, .. } = nodes[id];
            named[id].names += 1;
            named[parent].names += named[id].names;
            named[parent].entries += entries + usize::from(line.is_some());
        }
        let is_shown = &|node: &Node<'_>| self.is_shown(page, node);
        let caption =
            &|id: usize| &**self.captions[id].get_or_init(|| (self.caption)(&nodes[id]).into());
        let root_path = path(nodes, root, separator);
        let abbreviates = root_path.len() > SHORT_ROOT_BYTES;
        let writer = RowWriter {
            nodes,
            root,
            abbreviates,
            separator,
            style,
            caption,
            named,
            spelled_out,
            is_shown,
        };
        let mut rows = writer.rows();
        if abbreviates && rows.iter().any(|row| row.text.starts_with(ROOT_MARK)) {
            let line = rows[0].line;
            rows.insert(0, Row { line, text: format!("{ROOT_MARK}{separator} is {root_path}") });
        }
        rows
    }
}
