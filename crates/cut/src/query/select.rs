//! Follows a JSON pointer, and says what there is instead when it leads nowhere.

use super::BadQuery;
use super::range::lines_example;
use crate::cursor::Position;
use crate::cutter::Cutter;
use crate::json::{self, Node, pointer};
use crate::outline::{Part, Shape};

/// The value at `path`. The records of JSON Lines count as the elements of an array.
pub(super) fn select(cutter: &Cutter<'_>, path: &str) -> Result<(Part, Option<Node>), BadQuery> {
    let (tree, main) = (cutter.tree(), &cutter.outline.main);
    if main.shape == Shape::Text {
        return Err(BadQuery::new(
            "This result is text, so it has nothing to select",
            lines_example(main),
        ));
    }
    let Some(steps) = pointer::steps(path) else {
        let meant = format!("/{}", path.replace('.', "/"));
        let example = if select(cutter, &meant).is_ok() { &meant } else { &main.path };
        return Err(BadQuery::new(
            "select takes a JSON pointer, which starts with /",
            format_args!("select={example}"),
        ));
    };

    let (mut node, mut reached) = (cutter.outline.root, String::new());
    for (step, spelling) in steps.zip(path.split('/').skip(1)) {
        let child = match node {
            Some(node) => pointer::field(tree, node, &step),
            None => pointer::array_index(&step)
                .and_then(|index| Some(main.entries(tree, Position::default()).nth(index)?.value)),
        };
        if child.is_none() {
            let parent = node.map_or_else(|| main.clone(), |node| Part::of(tree, node, &reached));
            return Err(nothing_at(cutter, &parent, path));
        }
        node = child;
        reached.extend(["/", spelling]);
    }
    Ok((node.map_or_else(|| main.clone(), |node| Part::of(tree, node, path)), node))
}

fn nothing_at(cutter: &Cutter<'_>, parent: &Part, path: &str) -> BadQuery {
    let place = if parent.path.is_empty() { "The root" } else { &parent.path };
    let children = || parent.entries(cutter.tree(), Position::default());
    let (has, first) = match parent.shape {
        Shape::Text | Shape::String => ("nothing inside".to_owned(), None),
        Shape::Object => {
            (format!("the keys {}", json::names(children()).join(", ")), children().next())
        }
        Shape::Array | Shape::JsonLines => {
            (format!("{} items, counted from 0", parent.total), children().next())
        }
    };
    let example = first
        .filter(|first| first.key.len() < 64)
        .map_or_else(|| parent.path.clone(), |first| pointer::child(&parent.path, &first));
    BadQuery::new(
        format_args!("There is nothing at {path}. {place} has {has}"),
        format_args!("select={example}"),
    )
}
