//! Makes an overview, and checks what must hold of any.

use std::sync::LazyLock;

use regex::Regex;
use weir_cut::{ContinueVia, Cutter, Format, Hints, Layout, LayoutOptions, NoticeOptions};
use weir_policy::Cap;

static GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\[… lines? (\d+)(?:-(\d+))?(?:: .*)?\]$").unwrap());
static CLIP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ?\[…(?: bytes (\d+)-(\d+))?\] ?").unwrap());
static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\^\[\[[0-9][ -?]*[[:ascii:]]?|(?:\x1b[\]_][^\x07\x1b]*)*\x1b(?:\[[ -?]*[[:ascii:]]?|[\]_](?:[^\x07\x1b]*\x07)?|\(B|[\\78M])?")
        .unwrap()
});

/// The overview of `source` in `bytes`, aimed at the words `about`.
pub(crate) fn overview(source: &str, bytes: usize, about: &str) -> String {
    hinted(source, bytes, &Hints::about(about))
}

pub(crate) fn hinted(source: &str, bytes: usize, hints: &Hints) -> String {
    let options = LayoutOptions { page_bytes: bytes, ..LayoutOptions::default() };
    let layout = Layout::survey(source.as_bytes(), &options);
    let cap = Cap { bytes: bytes as u64, items: 5000 };
    let page =
        Cutter::new(source.as_bytes(), &layout, cap).overview(hints).finish(&NoticeOptions {
            token: Some(&"t".repeat(51)),
            continue_via: &ContinueVia::Tool("read_more".to_owned()),
            remarks: &[],
            intact: true,
            detached: false,
        });
    assert!(page.body.len() <= bytes, "over {bytes} bytes: {}", page.body);
    let parse = |json| serde_json::from_str::<serde::de::IgnoredAny>(json).map(drop).unwrap();
    match page.format {
        Format::Json => parse(&page.body),
        Format::JsonLines => page.body.lines().for_each(parse),
        Format::Text => {
            let (content, notice) = page.body.rsplit_once('\n').unwrap();
            if notice.contains("overview") {
                check_lines(source, content);
            }
        }
    }
    page.body
}

#[track_caller]
pub(crate) fn assert_shows(page: &str, wanted: &[&str]) {
    for text in wanted {
        assert!(page.contains(text), "no {text:?} in:\n{page}");
    }
}

/// Walks the page and the source together. Each source line must be shown, clipped or in a gap, and
/// each gap must name exactly the lines that it hides.
fn check_lines(source: &str, content: &str) {
    let lines: Vec<_> = source.split_terminator('\n').collect();
    let mut next = 0;
    for row in content.split('\n') {
        let number =
            |found: Option<regex::Match<'_>>| Some(found?.as_str().parse::<usize>().unwrap());
        if lines.get(next) == Some(&row) {
            next += 1;
        } else if let Some(gap) = GAP.captures(row) {
            assert_eq!(number(gap.get(1)), Some(next + 1), "{row} in:\n{content}");
            next = number(gap.get(2)).unwrap_or(next + 1);
        } else if !(row.starts_with("[= ") && row.ends_with(']')) {
            assert!(CLIP.is_match(row), "line {} is not the source's: {row}", next + 1);
            let plain = COLOUR.replace_all(lines[next], "");
            for piece in CLIP.split(row) {
                assert!(lines[next].contains(piece) || plain.contains(piece), "invented: {piece}");
            }
            for (mark, after) in CLIP.captures_iter(row).zip(CLIP.split(row).skip(1)) {
                let hidden_to = number(mark.get(2)).filter(|_| !lines[next].contains("[…"));
                assert!(
                    hidden_to.is_none_or(|last| source[last + 1..].starts_with(after)),
                    "{row}"
                );
            }
            next += 1;
        }
    }
    assert_eq!(next, lines.len(), "lines are unaccounted for in:\n{content}");
}
