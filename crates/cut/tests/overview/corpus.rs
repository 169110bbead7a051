//! The project's own corpus: real tools' output, each with what a reader needs from its first page.

use std::fs;
use std::path::Path;

use serde::Deserialize;
use weir_cut::Hints;

use crate::page::hinted;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    tool: String,
    arguments: serde_json::Value,
    task: String,
    thought: String,
    body_file: String,
    /// Each entry lists the spellings of one thing that must be on the page.
    expect: Vec<Vec<String>>,
}

#[test]
fn every_first_page_shows_what_its_reader_needs() {
    const CAP: usize = 4096;
    let dir = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/overview/corpus");
    let paths = dir.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut cases = 0;
    for path in paths.filter(|path| path.extension().is_some_and(|it| it == "json")) {
        let Case { tool, arguments, task, thought, body_file, expect } =
            serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        let body = fs::read_to_string(dir.join(body_file)).unwrap();
        assert!(body.len() > 2 * CAP && !expect.is_empty(), "{} tests nothing", path.display());
        let hints = Hints { tool, arguments: arguments.to_string(), thought, task, failed: false };
        let page = hinted(&body, CAP, &hints);
        for spellings in expect {
            let is_shown = spellings.iter().any(|text| page.contains(text));
            assert!(is_shown, "{} lacks {spellings:?}:\n{page}", path.display());
        }
        cases += 1;
    }
    assert!(cases > 0);
}
