use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use regex::bytes::RegexBuilder;

use super::*;

fn patterns() -> impl Strategy<Value = String> {
    const ATOMS: &[&str] = &[
        "a",
        "b",
        "ab",
        "abc",
        "é",
        " ",
        ".",
        "[a-c]",
        "[^a]",
        r"\s",
        "(?i:B)",
        r"(?-u:\xff)",
        "",
        "^",
        "$",
        r"\A",
        r"\z",
        r"\b",
        r"\B",
        r"(?-u:\b)",
        r"\b{start}",
    ];
    const REPEATS: &[&str] = &["*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}"];
    prop::sample::select(ATOMS).prop_map(str::to_owned).prop_recursive(4, 12, 3, |inner| {
        prop_oneof![
            2 => prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| parts.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("(?:{a}|{b})")),
            2 => (inner, prop::sample::select(REPEATS)).prop_map(|(a, how)| format!("({a}){how}")),
        ]
    })
}

fn texts() -> impl Strategy<Value = Vec<u8>> {
    const PIECES: &[&[u8]] =
        &[b"a", b"b", b"ab", b"abc", b"B", b" ", b"\r\n", b"\n", "é".as_bytes(), b"\xff"];
    // The first eight are ASCII, which keeps a Unicode `\b` in the DFA.
    let of = |pieces: &'static [_]| prop::collection::vec(prop::sample::select(pieces), 0..30);
    prop_oneof![of(&PIECES[..8]), of(PIECES)].prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default()
    })]

    #[test]
    fn a_search_in_steps_finds_what_the_regex_crate_does(
        written in patterns(), text in texts(), stride in 1..12_usize,
    ) {
        let regex = RegexBuilder::new(&written).multi_line(true).crlf(true).build().unwrap();
        let pattern = Pattern { stride, ..Pattern::new(&written, Interrupt::never()) };
        prop_assert_eq!(pattern.is_match(&text), regex.is_match(&text));
        let found: Vec<_> = pattern.find_iter(&text).map(|it| it.range()).collect();
        prop_assert_eq!(found, regex.find_iter(&text).map(|it| it.range()).collect::<Vec<_>>());
        for from in 0..=text.len() {
            let expected = regex.find_at(&text, from).map(|it| it.range());
            prop_assert_eq!(pattern.find_at(&text, from).map(|it| it.range()), expected);
        }
    }
}

#[test]
fn each_way_to_search_a_long_text_looks_at_the_interrupt() {
    let (text, interrupt) = ("é needle", Interrupt::default());
    let (pattern, input) = (Pattern::new("needle", &interrupt), Input::new(text));
    // The second pattern needs the NFA.
    let mut steppers = ["ne+dle", r"\bne+dle"].map(|it| Stepper::new(&parse(it).unwrap()));
    for expected in [Some(Match::must(0, 3..9)), None] {
        assert_eq!(pattern.search_windows(&input, 6), expected);
        assert_eq!(steppers.each_mut().map(|it| it.find(&input, &interrupt)), [expected; 2]);
        interrupt.set();
    }
}
