//! How each seam asks for the overview and aims it. The cutter's own tests judge the pages.

mod hints;
mod policies;

use serde_json::json;

use crate::support::Home;

fn home() -> Home {
    Home::with_policy(json!({"default": {"view": "overview"}}))
}

/// A line of [`haystack`]. Each is as unusual as any other, so only a hint can single one out.
fn line(number: u32) -> String {
    let word = |seed: u32| {
        let bytes = seed.pow(2).wrapping_mul(2_654_435_761).to_be_bytes();
        String::from_iter(bytes.map(|byte| char::from(b'a' + byte % 26)))
    };
    [0, 1, 2, 3, 4].map(|at| word(number * 5 + at)).join(" ")
}

fn haystack() -> String {
    (0..3000).map(|number| line(number) + "\n").collect()
}

/// Asserts that, of some lines in the middle of the haystack, `page` shows just the `expected` ones.
#[track_caller]
fn assert_shows(page: &str, expected: &[u32]) {
    let shown = [700, 1100, 1500, 1900].into_iter().filter(|&number| page.contains(&line(number)));
    assert_eq!(shown.collect::<Vec<_>>(), expected, "{page}");
}
