//! Finds the citations in a model's words, and takes out those that name nothing.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// The most numbers that one range stands for. A longer range cites only its ends.
const MAX_RANGE: usize = 10;

/// Brackets around numbers and ranges, as in `[3]`, `[3, 7-9]` and `[line 3]`.
static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let one = r"(?:(?:parts?|lines?|items?|passages?|[L#]) ?)?[0-9]+";
    Regex::new(&format!(r"(?i)( ?)\[ ?({one}(?: ?[-–,;] ?{one})*) ?\]"))
        .expect("the pattern is valid")
});

pub(super) struct Checked {
    /// The words, with each citation in one spelling.
    pub(super) words: String,
    /// The numbers that exist, each once, in the order of their first mention.
    pub(super) numbers: Vec<usize>,
    pub(super) dropped: usize,
}

/// `None` if `words` say nothing besides their citations.
pub(super) fn check(words: &str, exists: impl Fn(usize) -> bool) -> Option<Checked> {
    let (mut numbers, mut missing) = (Vec::new(), Vec::new());
    let checked = CITATION.replace_all(words, |found: &Captures<'_>| {
        let cited = found[2].split([',', ';']).flat_map(|entry| expand(entry, &exists));
        let (real, invented): (Vec<_>, Vec<_>) = cited.partition(|&number| exists(number));
        // This is an index, as in `rows[0]`, unless it names a part.
        let before = words[..found.get_match().start()].chars().next_back();
        if real.is_empty() && found[1].is_empty() && before.is_some_and(char::is_alphanumeric) {
            return found[0].to_owned();
        }
        missing.extend(invented);
        let list: Vec<_> = real.iter().map(usize::to_string).collect();
        numbers.extend(real);
        if list.is_empty() { String::new() } else { format!("{}[{}]", &found[1], list.join(", ")) }
    });
    let mut seen = rustc_hash::FxHashSet::default();
    numbers.retain(|&number| seen.insert(number));
    missing.retain(|&number| seen.insert(number));
    let says_something = CITATION.replace_all(words, "").contains(char::is_alphanumeric);
    says_something.then(|| Checked {
        words: checked.trim().to_owned(),
        numbers,
        dropped: missing.len(),
    })
}

/// The numbers that one entry of a list cites. A range may span parts that the model was not given.
fn expand(entry: &str, exists: impl Fn(usize) -> bool) -> Vec<usize> {
    let digits = entry.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty());
    match digits.map(|digits| digits.parse().unwrap_or(usize::MAX)).collect::<Vec<_>>()[..] {
        [first, last] if first < last && last - first < MAX_RANGE => {
            (first..=last).filter(|&it| it == first || it == last || exists(it)).collect()
        }
        ref ends => ends.to_vec(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_citations_that_exist_stay() {
        for (words, kept, numbers, dropped) in [
            ("Late [3] and lost [7, 3].", "Late [3] and lost [7, 3].", &[3, 7][..], 0),
            ("Late [Line 3; #7] [L40].", "Late [3, 7].", &[3, 7], 1),
            ("Late[3][99], lost [99, 98]", "Late[3], lost", &[3], 2),
            ("From [3–7]", "From [3, 4, 7]", &[3, 4, 7], 0),
            ("All [3-400]", "All [3]", &[3], 1),
            ("rows[0] is [null] [99999999999999999999999]", "rows[0] is [null]", &[], 1),
        ] {
            let checked = check(words, |number| [3, 4, 7].contains(&number)).unwrap();
            assert_eq!(
                (&*checked.words, &*checked.numbers, checked.dropped),
                (kept, numbers, dropped)
            );
        }
    }

    #[test]
    fn citations_alone_are_no_answer() {
        for words in ["", " \n", "[3]", "[3], [99].", "..."] {
            assert!(check(words, |number| number == 3).is_none(), "{words}");
        }
    }
}
