//! What holds for any input, hints and cap. `page` checks the cap, the syntax and every line.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use regex::Regex;
use weir_cut::{ContinueVia, Cutter, Draft, Hints, Layout, LayoutOptions, NoticeOptions, Query};
use weir_policy::Cap;

use crate::page::{hinted, overview};
use crate::samples::{ABOUT, SAMPLES};

/// Ways in which real results differ from clean ones.
#[derive(Clone, Debug)]
enum Change {
    Truncate(Index),
    DropStart(Index),
    Insert(Index, String),
    Append(Index),
    Crlf,
    Number,
    Wrap,
    Quote,
}

fn sample(index: usize, bytes: usize) -> String {
    let mut text = Vec::new();
    SAMPLES[index].write(bytes, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn changed(mut text: String, change: Change) -> String {
    let at = |index: Index| text.floor_char_boundary(index.index(text.len() + 1));
    match change {
        Change::Truncate(index) => text[..at(index)].to_owned(),
        Change::DropStart(index) => text[at(index)..].to_owned(),
        Change::Insert(index, inserted) => {
            text.insert_str(at(index), &inserted);
            text
        }
        Change::Append(index) => text + &sample(index.index(SAMPLES.len()), 1500),
        Change::Crlf => text.replace('\n', "\r\n"),
        Change::Number => {
            let lines: Vec<_> =
                text.lines().zip(1..).map(|(line, n)| format!("{n:6}\t{line}")).collect();
            lines.join("\n")
        }
        Change::Wrap => format!("<tool_output>\nExit code: 1\nOutput:\n{text}\n</tool_output>"),
        Change::Quote => serde_json::json!({"output": text, "code": 1}).to_string(),
    }
}

fn result() -> impl Strategy<Value = String> {
    let noise = prop_oneof![
        "\\PC{0,40}",
        "[\n\r\t \"'<>{}\\[\\]:,@#|\\\\\u{1b}\u{0}é語-]{1,30}",
        (0..5000_usize).prop_map(|count| "語x".repeat(count)),
    ];
    let change = prop_oneof![
        any::<Index>().prop_map(Change::Truncate),
        any::<Index>().prop_map(Change::DropStart),
        (any::<Index>(), noise).prop_map(|(at, text)| Change::Insert(at, text)),
        any::<Index>().prop_map(Change::Append),
        prop::sample::select(vec![Change::Crlf, Change::Number, Change::Wrap, Change::Quote]),
    ];
    (0..SAMPLES.len(), 0..16_000_usize, prop::collection::vec(change, 0..4))
        .prop_map(|(index, bytes, changes)| changes.into_iter().fold(sample(index, bytes), changed))
}

fn hints() -> impl Strategy<Value = Hints> {
    let text = || prop_oneof![Just(String::new()), Just(ABOUT.to_owned()), "\\PC{0,30}"];
    (text(), text(), any::<bool>()).prop_map(|(task, arguments, failed)| Hints {
        arguments,
        task,
        failed,
        ..Hints::default()
    })
}

/// The content of the text page `first`, and of all that follow it.
fn read_all(cutter: Cutter<'_>, first: Draft) -> String {
    let drafts =
        std::iter::successors(Some(first), |it| it.more().then(|| cutter.resume(it.next())));
    let options = NoticeOptions {
        token: Some("token"),
        continue_via: &ContinueVia::Nowhere,
        remarks: &[],
        intact: true,
        detached: false,
    };
    drafts
        .map(|draft| draft.finish(&options).body.rsplit_once('\n').unwrap().0.to_owned())
        .collect()
}

/// Otherwise the properties and the benchmarks would try one kind under many names.
#[test]
fn only_the_samples_of_plain_text_are_taken_for_it() {
    let is_plain = |&index: &usize| {
        overview(&sample(index, 20_000), 4096, ABOUT).contains("an overview of the text")
    };
    let plain: Vec<_> = (0..SAMPLES.len()).filter(is_plain).map(|at| SAMPLES[at].name).collect();
    assert_eq!(plain, ["prose", "one line"]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_page_is_within_its_cap_true_to_its_source_and_always_the_same(
        source in result(), hints in hints(), bytes in 1024..6000_usize,
    ) {
        prop_assert_eq!(hinted(&source, bytes, &hints), hinted(&source, bytes, &hints));
    }

    #[test]
    fn each_gap_reads_what_it_hides_and_paging_starts_from_the_top(source in result(), hints in hints()) {
        let page = hinted(&source, 2048, &hints);
        if !page.ends_with(']') || !page.contains("\n[weir: Showing an overview") {
            return Ok(());
        }
        let layout = Layout::survey(source.as_bytes(), &LayoutOptions::default());
        let cutter = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 2048, items: 100 });
        prop_assert_eq!(&read_all(cutter, cutter.resume(cutter.overview(&hints).next())), &source);

        let lines: Vec<_> = source.split_inclusive('\n').collect();
        for gap in Regex::new(r"\[… (lines|bytes) (\d+)-(\d+)").unwrap().captures_iter(&page).take(4) {
            let [first, last] = [2, 3].map(|group| gap[group].parse::<usize>().unwrap());
            let range = Some(format!("{first}-{last}"));
            let (query, hidden) = match &gap[1] {
                "lines" => (Query { lines: range, ..Query::default() }, lines[first - 1..last].concat()),
                _ => (Query { bytes: range, ..Query::default() }, source[first..=last].to_owned()),
            };
            prop_assert_eq!(read_all(cutter, cutter.answer(&query).unwrap()), hidden);
        }
    }

        #[test]
    fn the_item_cap_holds(source in result(), hints in hints(), items in 1..12_u64) {
        let layout = Layout::survey(source.as_bytes(), &LayoutOptions::default());
        let draft = Cutter::new(source.as_bytes(), &layout, Cap { bytes: 4096, items }).overview(&hints);
        prop_assert!(draft.items().unwrap_or(0) as u64 <= items);
        prop_assert_eq!(draft.items().is_some(), layout.items().is_some());
    }
}
