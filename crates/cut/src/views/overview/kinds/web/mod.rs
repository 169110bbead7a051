//! Web pages, as HTML or as a browser's accessibility snapshot.
//!
//! Most of either is markup, so their pages hold summaries in place of the source's lines. A parser
//! turns the source into [`block`]s of readable text, a [`document`] keeps and scores a bounded number
//! of them, and a [`selection`] writes the best, with the [`places`] of the others.

mod block;
mod document;
mod entries;
mod html;
mod places;
mod selection;
mod snapshot;

pub(super) use self::html::Html;
pub(super) use self::snapshot::Snapshot;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::views::overview::kinds::ContentKind;
    use crate::views::overview::source::Source;

    fn outline(kind: &dyn ContentKind, text: &str) -> Vec<String> {
        let mut entries = Vec::new();
        kind.outline(&Source::new(text), &mut |line, title| {
            entries.push(format!("{line} {title}"));
        });
        entries
    }

    #[test]
    fn an_outline_gives_lines_and_in_a_minified_page_bytes() {
        let html = "<html>\n<nav><h2>Menu</h2></nav>\n<h1>A</h1>\n<p>x\n<h2>B</h2>";
        assert_eq!(outline(&Html, html), ["3 # A", "5 ## B"]);
        let minified = format!("<html><h1>A</h1>{:3000}<h2>B</h2>", "");
        assert_eq!(
            outline(&Html, &minified),
            ["1 # A (bytes 10-3019)", "1 ## B (bytes 3020-3025)"]
        );
        let snapshot = "- main [ref=e1]:\n  - text: x\n  - heading \"A\" [level=2] [ref=e2]\n";
        assert_eq!(outline(&Snapshot, snapshot), ["1 main [ref=e1]", "3 ## A [ref=e2]"]);
    }
}
