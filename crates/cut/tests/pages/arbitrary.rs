//! Generators. Sizes come from repeating a short piece, which is quick to draw and to shrink.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use weir_cut::ContinueVia;

use crate::model::{Json, step};
use crate::reader::Reader;

pub(crate) fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0x7765_6972),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..ProptestConfig::default()
    }
}

fn runs(pieces: &'static [&'static str], most: usize) -> impl Strategy<Value = String> {
    let times = prop_oneof![8 => 1..3_usize, 3 => 3..40_usize, 1 => 40..700_usize];
    vec((select(pieces), times), 0..most)
        .prop_map(|runs| runs.into_iter().map(|(piece, times)| piece.repeat(times)).collect())
}

pub(crate) fn text() -> impl Strategy<Value = String> {
    runs(
        &["a", "é", "語", "🦀", "\n", "\r\n", "\r", "a line\n", "crlf é\r\n", "\n[weir: no]", "\0"],
        30,
    )
}

fn string() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        "a",
        "word ",
        "é",
        "🦀",
        "/",
        "~",
        r"\n",
        r"line\r\n",
        r#"\""#,
        r"\\",
        r"\/",
        r"\u0001",
        r"\u000a",
        r"\u00e9",
        r"\ud83e\udd80",
        r"\ud83e",
        r"\udd80",
    ];
    runs(PIECES, 4).prop_map(|inside| format!("\"{inside}\""))
}

fn key() -> impl Strategy<Value = String> {
    const KEYS: &[&str] =
        &["a", "b", "id", "rows", "", "0", "a/b~", "_weir", "_weir_", r"\u005fweir"];
    prop_oneof![6 => select(KEYS).prop_map(|key| format!("\"{key}\"")), 1 => string()]
}

fn atom() -> impl Strategy<Value = Json> {
    const WORDS: &[&str] =
        &["null", "true", "false", "0", "-0.0", "0.10", "1e400", "1E-2", "18446744073709551617"];
    prop_oneof![
        10 => select(WORDS).prop_map(str::to_owned),
        10 => string(),
        1 => (1..2000_usize).prop_map(|digits| "9".repeat(digits)),
        1 => (0..3000_usize).prop_map(|n| format!("\"data:image/png;base64,{}\"", "A".repeat(n))),
    ]
    .prop_map(Json::Atom)
}

fn container(inner: BoxedStrategy<Json>) -> impl Strategy<Value = Json> {
    let wide = (inner.clone(), 0..120_usize, any::<bool>()).prop_map(|(value, count, keyed)| {
        let count = count.min(12_000 / value.spell("").len());
        // Numbering the entries shows one that is repeated or out of order.
        let numbered = (0..count).map(|n| Json::array([Json::Atom(n.to_string()), value.clone()]));
        if keyed {
            Json::Object(numbered.enumerate().map(|(n, v)| (format!("\"k{n}\""), v)).collect())
        } else {
            Json::array(numbered)
        }
    });
    let deep = (inner.clone(), vec(any::<bool>(), 1..30)).prop_map(|(value, levels)| {
        levels.into_iter().fold(value, |value, keyed| {
            if keyed {
                Json::Object(vec![("\"d\"".to_owned(), value)])
            } else {
                Json::array([value])
            }
        })
    });
    prop_oneof![
        3 => vec(inner.clone(), 0..6).prop_map(Json::array),
        6 => vec((key(), inner), 0..6).prop_map(Json::Object),
        3 => wide,
        1 => deep,
    ]
}

pub(crate) fn document() -> impl Strategy<Value = Json> {
    let level = |inner: BoxedStrategy<Json>| prop_oneof![atom(), container(inner)].boxed();
    container(level(level(atom().boxed())))
}

pub(crate) fn space() -> impl Strategy<Value = &'static str> {
    select(&["", "", " ", "\n  ", "\r\n\t"][..])
}

/// The pointer that `choices` lead to, going no further than a value with nothing in it.
pub(crate) fn pointer(mut value: &Json, choices: &[Index]) -> String {
    let mut pointer = String::new();
    for choice in choices {
        if value.entries().is_empty() {
            break;
        }
        let index = choice.index(value.entries().len());
        pointer = format!("{pointer}/{}", step(index, &value.entries()[index]));
        value = &value.entries()[index].1;
    }
    pointer
}

pub(crate) fn reader() -> impl Strategy<Value = Reader> {
    let bytes = prop_oneof![2 => Just(1024), 3 => 1024..2000_usize, 2 => 2000..9000_usize];
    let words = || runs(&["w", "Lowered. ", "é", "\"", "\n", "\u{1}", "]"], 3);
    let token = proptest::option::weighted(0.8, select(&[8, 61, 61][..]));
    (vec((bytes, 1..40_usize), 1..4), token, 0..3_usize, words(), vec(words(), 0..3), any::<bool>())
        .prop_map(|(budgets, token, way, address, remarks, detached)| Reader {
            budgets,
            token: token.map(|length| format!("w1_{}", "T".repeat(length))),
            continue_via: [ContinueVia::Http, ContinueVia::Command, ContinueVia::Tool][way](
                address,
            ),
            remarks,
            detached,
        })
}
