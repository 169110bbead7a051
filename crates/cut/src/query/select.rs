//! Follows a JSON pointer, and says what there is instead when it leads nowhere.

use weir_json::{Entry, Node, Position, pointer};

use super::BadQuery;
use super::not_json::why_not_json;
use super::range::lines_example;
use crate::layout::{Part, Shape};
use crate::pager::Pager;

/// The value at `path`. The records of JSON Lines count as the elements of an array.
pub(super) fn select(pager: Pager<'_>, path: &str) -> Result<(Part, Option<Node>), BadQuery> {
    let (tree, main) = (pager.tree(), &pager.layout.main);
    if main.shape == Shape::Text {
        let why = why_not_json(pager.source).map(|why| format!(". {why}")).unwrap_or_default();
        let problem = format!("This result is text, so it has nothing to select{why}");
        return Err(BadQuery::new(problem, lines_example(main)));
    }
    let Some(steps) = pointer::steps(path) else {
        let meant = format!("/{}", path.replace('.', "/"));
        let example = if select(pager, &meant).is_ok() { &meant } else { &main.path };
        let problem = "select takes a JSON pointer, which starts with /";
        return Err(BadQuery::new(problem, format_args!("select={example}")));
    };

    let (mut node, mut reached) = (pager.layout.root, String::new());
    for (step, spelling) in steps.zip(path.split('/').skip(1)) {
        let child = match node {
            Some(node) => pointer::field(tree, node, &step),
            None => pointer::array_index(&step)
                .and_then(|index| Some(main.entries(tree, Position::default()).nth(index)?.value)),
        };
        if child.is_none() {
            let parent = node.map_or_else(|| main.clone(), |node| Part::of(tree, node, &reached));
            return Err(nothing_at(pager, &parent, path));
        }
        node = child;
        reached.extend(["/", spelling]);
    }
    Ok((node.map_or_else(|| main.clone(), |node| Part::of(tree, node, path)), node))
}

fn nothing_at(pager: Pager<'_>, parent: &Part, path: &str) -> BadQuery {
    let place = if parent.path.is_empty() { "The root" } else { &parent.path };
    let children = || parent.entries(pager.tree(), Position::default());
    let has = match parent.shape {
        Shape::Text | Shape::String => "nothing inside".to_owned(),
        Shape::Object => format!("the keys {}", key_names(children()).join(", ")),
        Shape::Array | Shape::JsonLines => format!("{} items, counted from 0", parent.total),
    };
    let first = if parent.is_text() { None } else { children().next() };
    let example = first
        .filter(|first| first.key.len() < 64)
        .map_or_else(|| parent.path.clone(), |first| pointer::child(&parent.path, &first));
    let problem = format!("There is nothing at {path}. {place} has {has}");
    BadQuery::new(problem, format_args!("select={example}"))
}

/// The first few keys among `members`, for a message.
pub(super) fn key_names<'a>(members: impl Iterator<Item = Entry<'a>>) -> Vec<String> {
    let short = members.filter(|member| member.key.len() < 64);
    short.take(12).map(|member| String::from_utf8_lossy(&member.name()).into_owned()).collect()
}
