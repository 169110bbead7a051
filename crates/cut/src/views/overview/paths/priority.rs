//! Orders a tree's names by how likely a reader is to want them: those that match the hints, then
//! breadth before depth, and a project's own source before its tests, documents and builds.

use super::names::{file_interest, folder_interest, is_cache};
use super::tree::Node;
use crate::hints::Keywords;
use crate::sort;
use crate::views::overview::relevance::{Ranker, float};

/// This many names of a large folder stand as examples of the rest.
const EXAMPLES: usize = 3;

pub(super) struct Priorities {
    /// The nodes below the root, the best first, each after its parent.
    pub(super) order: Vec<usize>,
    /// How many at the start of `order` are outside the caches, which stay closed.
    pub(super) open: usize,
    /// The open nodes whose names match the hints, the best first.
    pub(super) hinted: Vec<usize>,
}

impl Priorities {
    pub(super) fn new(nodes: &[Node<'_>], root: usize, keywords: &Keywords) -> Self {
        let mut found = Self::closing(nodes, root, keywords, |id| {
            is_cache(&nodes[id].name) && keywords.set_in(nodes[id].name.as_bytes()).is_empty()
        });
        // With no file outside them, the caches are what the reader asked for.
        if found.order[..found.open].iter().all(|&id| nodes[id].is_folder) {
            found = Self::closing(nodes, root, keywords, |_| false);
        }
        found
    }

    fn closing(
        nodes: &[Node<'_>],
        root: usize,
        keywords: &Keywords,
        is_closed: impl Fn(usize) -> bool,
    ) -> Self {
        let scores = scores(nodes, root, keywords, &is_closed);
        // The worth of a name, and of the names in a folder. Within a closed folder both are 0.
        let (mut worth, mut contents) = (vec![0.0_f32; nodes.len()], vec![0.0_f32; nodes.len()]);
        let mut hinted = Vec::new();
        contents[root] = 1.0;
        for (id, Node { children, .. }) in nodes.iter().enumerate().skip(root) {
            if children.is_empty() || contents[id] == 0.0 {
                continue;
            }
            let folders = children.iter().filter(|&&child| nodes[child].is_folder).count();
            let best = children.iter().map(|&child| scores[child]).fold(0.0, f32::max);
            let base = contents[id] + 0.1 * best;
            let crowding = 1.0 + float(children.len()) / 60.0;
            let descent = if children.len() == 1 { 0.9 } else { 0.5 / float(folders).powf(0.25) };
            let reach = contents[id].powf(0.25).min(1.0);
            for (nth, &child) in children.iter().enumerate() {
                let Node { name, is_folder, .. } = &nodes[child];
                let interest = if *is_folder { 3.0 } else { file_interest(name) };
                let share = if nth < EXAMPLES { crowding.sqrt() } else { crowding };
                let hint = scores[child] * reach;
                worth[child] = interest * (base / share + 2.0 * hint);
                hinted.extend((hint > 0.0).then_some((child, hint * interest.min(1.0))));
                if *is_folder && !is_closed(child) {
                    // A folder that the hints name is worth as much as its parent, however common its name.
                    let is_named = keywords
                        .set_in(name.as_bytes())
                        .iter()
                        .any(|it| keywords.weight(it) >= 1.0);
                    let decay = if is_named { 1.0 } else { descent * folder_interest(name) };
                    let inherited = contents[id] * decay;
                    // Naming a folder's only entry takes no more room than counting it.
                    let least = if nodes[child].entries == 1 { worth[child] } else { 1e-20 };
                    contents[child] = (inherited + 0.6 * hint).max(least);
                }
            }
        }
        for id in (root + 1..nodes.len()).rev() {
            worth[nodes[id].parent] = worth[nodes[id].parent].max(worth[id]);
        }
        let order: Vec<_> = sort::indices_best_first(&worth[root + 1..])
            .into_iter()
            .map(|at| root + 1 + at)
            .collect();
        sort::best_first(&mut hinted, |&(_, score)| score);
        let open = order.partition_point(|&id| worth[id] > 0.0);
        Self { order, open, hinted: hinted.into_iter().map(|(id, _)| id).collect() }
    }
}

/// How well each open node's name matches the hints. A name that is all keyword counts for most.
fn scores(
    nodes: &[Node<'_>],
    root: usize,
    keywords: &Keywords,
    is_closed: impl Fn(usize) -> bool,
) -> Vec<f32> {
    let mut ranker = Ranker::new(keywords);
    // The ranker keeps the first of many alike, and those should be the nearest to the root.
    let mut queue = Vec::from_iter((!keywords.is_empty()).then_some(root));
    let mut next = 0;
    while let Some(&folder) = queue.get(next) {
        for &id in &nodes[folder].children {
            ranker.add(nodes[id].name.as_bytes(), || id);
            queue.extend((!nodes[id].children.is_empty() && !is_closed(id)).then_some(id));
        }
        next += 1;
    }
    let mut scores = vec![0.0; nodes.len()];
    for (id, score) in ranker.finish() {
        let name = &nodes[id].name;
        let stem = name.rfind('.').filter(|&at| at > 0).unwrap_or(name.len());
        let matched = keywords.longest_in(name.as_bytes());
        scores[id] = score * (0.3 + (float(matched) / float(stem)).min(1.0));
    }
    scores
}
