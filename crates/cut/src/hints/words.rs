//! Picks the words of the hints that are worth looking for, and weighs them.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::Hints;

/// Words that say nothing about a result: English function words, an agent's small talk, and the
/// commonest shell commands.
const STOP_WORDS: &str = "about above actually after again all also and any are awk bash because been \
    before being both but can cat check could current currently did does each echo examine explore few \
    file files find first following for from get going good great grep had has have head help her here \
    him his how http https into issue its just let like likely look looking make may more most much \
    need needed next not now null okay once one only other our out over perfect please related relevant \
    report run see sed seems she should show since some specifically start such sure tail take tell than \
    that the their them then there these they this those three through too two true false try understand use used \
    using very view want was way well were what when where whether which while who why will with would \
    www you your";

/// Words for the sort of thing that is wanted, which seldom stand where the thing itself does.
const WEAK_WORDS: &str = "around better bug change changes class classes code complete content \
    contents correct defined definition detail details entire fix full function functions handle \
    handled handles handling implement implementation implemented line lines logic main method \
    methods modify module name part problem read rest right section source structure whole work works";

const WEAK_WEIGHT: f32 = 0.35;

static WEAK: LazyLock<FxHashSet<&str>> = LazyLock::new(|| WEAK_WORDS.split_whitespace().collect());

static STOPPED: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| STOP_WORDS.split_whitespace().collect());

/// Each word in lower case with its weight, in the order of first mention.
pub(super) fn weighted_words(hints: &Hints) -> Vec<(String, f32)> {
    let mut words = Words::default();
    words.add_text(bounded(&hints.thought), 1.0);
    // Each word of a long request says less about one call.
    words.add_text(bounded(&hints.task), if hints.task.len() > 600 { 0.6 } else { 1.0 });
    let arguments = bounded(&hints.arguments);
    match serde_json::from_str(arguments) {
        Ok(json) => words.add_values(&json),
        Err(_) => words.add_argument(arguments),
    }
    words.0
}

/// The words in the paths of the files that the arguments give.
pub(super) fn file_words(hints: &Hints) -> Vec<String> {
    let mut words = Words::default();
    for token in tokens(bounded(&hints.arguments)) {
        let name = token.rsplit('/').next().unwrap_or(token);
        if name.rsplit_once('.').is_some_and(|(_, extension)| (1..=4).contains(&extension.len())) {
            words.add_text(token, 1.0);
        }
    }
    words.0.into_iter().map(|(word, _)| word).collect()
}

fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c)))
}

/// Arguments mostly say where to look, and the result as a whole is about that already.
const ARGUMENT_WEIGHT: f32 = 0.6;

fn bounded(text: &str) -> &str {
    &text[..text.floor_char_boundary(Hints::MAX_BYTES)]
}

#[derive(Default)]
struct Words(Vec<(String, f32)>);

impl Words {
    fn add_values(&mut self, json: &Value) {
        match json {
            Value::String(text) => self.add_argument(text),
            Value::Number(number) => self.add_text(&number.to_string(), ARGUMENT_WEIGHT),
            Value::Array(items) => items.iter().for_each(|item| self.add_values(item)),
            Value::Object(members) => members.values().for_each(|value| self.add_values(value)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// A command's flags, such as `-type`, say nothing about what is in its output.
    fn add_argument(&mut self, text: &str) {
        for word in text.split_whitespace() {
            let is_flag = word.starts_with('-');
            let value = if is_flag { word.split_once('=').map_or("", |it| it.1) } else { word };
            self.add_text(value, ARGUMENT_WEIGHT);
        }
    }

    fn add_text(&mut self, text: &str, weight: f32) {
        for token in tokens(text) {
            // The folders of a path say less than its last name.
            let (folders, name) =
                token.trim_end_matches('/').rsplit_once('/').unwrap_or(("", token));
            self.add_name(name, weight);
            folders.split('/').for_each(|folder| self.add_name(folder, weight * 0.3));
        }
    }

    /// Adds a name such as `parse_header`, `HttpClient` or `setup.py`, and each word within it.
    fn add_name(&mut self, name: &str, weight: f32) {
        let name = name.trim_matches(|c: char| !c.is_alphanumeric());
        if name.chars().any(is_unspaced) {
            let letters: Vec<_> = name.chars().collect();
            letters.windows(2).for_each(|pair| self.add(pair.iter().collect(), weight * 0.6));
            name.split(is_unspaced).for_each(|word| self.add_name(word, weight));
            return;
        }
        let parts = split_name(name);
        if parts.len() > 1 {
            self.add(name.to_lowercase(), weight * 2.0);
        }
        // `Cart.add_line` is defined as `add_line`.
        for member in name.split('.').filter(|it| it.len() < name.len() && split_name(it).len() > 1)
        {
            self.add(member.trim_matches('_').to_lowercase(), weight * 1.5);
        }
        let share = if parts.len() > 1 { 0.6 } else { 1.0 };
        for part in parts.into_iter().map(str::to_lowercase) {
            if !STOPPED.contains(part.as_str()) {
                let share = if WEAK.contains(part.as_str()) { WEAK_WEIGHT } else { share };
                self.add(stem(&part).to_owned(), weight * share);
            }
        }
    }

    fn add(&mut self, word: String, weight: f32) {
        if !(3..=64).contains(&word.len()) {
            return;
        }
        match self.0.iter_mut().find(|(known, _)| *known == word) {
            Some((_, known)) => {
                *known = known.max(weight) + 0.25 * known.min(weight).min(1.0 / *known);
            }
            None => self.0.push((word, weight)),
        }
    }
}

/// Whether `c` belongs to a script that puts no spaces between its words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Splits at punctuation, and before a capital that follows a small letter.
fn split_name(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for word in name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let pairs = word.as_bytes().windows(2).zip(1..);
        let humps =
            pairs.filter(|(pair, _)| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let mut start = 0;
        for end in humps.map(|(_, at)| at).chain([word.len()]) {
            parts.push(&word[start..end]);
            start = end;
        }
    }
    parts
}

/// Drops an English ending. A keyword matches at the start of a word, so the stem finds every form.
fn stem(word: &str) -> &str {
    let stems =
        ["ies", "ing", "ed", "es", "s", "e"].iter().filter_map(|end| word.strip_suffix(end));
    let verb = word.strip_suffix("ion").filter(|verb| verb.len() >= 6);
    verb.into_iter().chain(stems).find(|stem| stem.len() >= 4).unwrap_or(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_no_keyword_but_its_value_is() {
        let arguments = r#"{"command": "find -type f --label=ledger"}"#.to_owned();
        let words = weighted_words(&Hints { arguments, ..Hints::default() });
        assert_eq!(words, [("ledger".to_owned(), ARGUMENT_WEIGHT)]);
    }
}
