//! Finds every phrase of a table in a line.
//!
//! An automaton for this many phrases takes milliseconds to build, which each run of a command
//! would pay. A filter on their first four bytes takes microseconds, and no step of its loop waits
//! for the one before.

const FILTER_BITS: u32 = 15;

struct Phrase<T> {
    label: T,
    text: &'static [u8],
    any_case: bool,
    at_end: bool,
    counted: bool,
    starts_word: bool,
    ends_word: bool,
}

pub(super) struct Matcher<T> {
    /// Phrases that are tied to the start, by their first byte in lower case.
    leading: Vec<Vec<Phrase<T>>>,
    /// The other phrases, in groups that share a slot of the filter.
    groups: Vec<Vec<Phrase<T>>>,
    /// One more than the index of a group, or zero.
    filter: Box<[u16; 1 << FILTER_BITS]>,
}

impl<T: Copy> Matcher<T> {
    /// The notation is described in [`super::phrases`].
    pub(super) fn new(table: &[(T, &[&'static str])]) -> Self {
        let mut leading: Vec<Vec<_>> = (0..=u8::MAX).map(|_| Vec::new()).collect();
        let (mut groups, mut filter) = (Vec::<Vec<_>>::new(), Box::new([0; 1 << FILTER_BITS]));
        for &(label, spellings) in table {
            for spelling in spellings {
                if let Some(rest) = spelling.strip_prefix('^') {
                    let phrase = Phrase::new(label, rest);
                    leading[usize::from(phrase.text[0].to_ascii_lowercase())].push(phrase);
                    continue;
                }
                let phrase = Phrase::new(label, spelling);
                let group = &mut filter[slot(phrase.text)];
                if *group == 0 {
                    groups.push(Vec::new());
                    *group = u16::try_from(groups.len()).expect("there are fewer slots than that");
                }
                groups[usize::from(*group) - 1].push(phrase);
            }
        }
        Self { leading, groups, filter }
    }

    /// The labels of the phrases that `line` starts with.
    pub(super) fn leading(&self, line: &[u8]) -> impl Iterator<Item = T> {
        let first = line.first().map_or(0, u8::to_ascii_lowercase);
        let phrases = self.leading[usize::from(first)].iter();
        phrases.filter(move |phrase| phrase.is_at(line, 0)).map(|phrase| phrase.label)
    }

    /// Reports the label and the offset of each of the other phrases, from left to right.
    pub(super) fn floating(&self, line: &[u8], mut found: impl FnMut(T, usize)) {
        let mut from = 0;
        while let Some(skipped) = line[from..].windows(4).position(|w| self.filter[slot(w)] != 0) {
            let at = from + skipped;
            for phrase in &self.groups[usize::from(self.filter[slot(&line[at..])]) - 1] {
                if phrase.is_at(line, at) {
                    found(phrase.label, at);
                }
            }
            from = at + 1;
        }
    }
}

fn slot(bytes: &[u8]) -> usize {
    let folded = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) | 0x2020_2020;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS)) as usize
}

impl<T> Phrase<T> {
    fn new(label: T, spelling: &'static str) -> Self {
        let mut text = spelling.as_bytes();
        let mut take_first = |mark| match text {
            [first, rest @ ..]
                if *first == mark && (mark == b'%' || rest[0].is_ascii_alphabetic()) =>
            {
                text = rest;
                true
            }
            _ => false,
        };
        let (counted, runs_in) = (take_first(b'%'), take_first(b'*'));
        let (at_end, runs_on) = (text.ends_with(b"$"), text.ends_with(b"*"));
        let text = &text[..text.len() - usize::from(at_end || runs_on)];
        Self {
            label,
            text,
            any_case: !text.iter().any(u8::is_ascii_uppercase),
            at_end,
            counted,
            starts_word: !runs_in && text[0].is_ascii_alphanumeric(),
            ends_word: !runs_on && text[text.len() - 1].is_ascii_alphanumeric(),
        }
    }

    fn is_at(&self, line: &[u8], at: usize) -> bool {
        let (before, rest) = line.split_at(at);
        let Some((here, after)) = rest.split_at_checked(self.text.len()) else { return false };
        // Most candidates differ in their last byte, which is cheaper to try than all of them.
        here.last().map(|byte| byte | 0x20) == self.text.last().map(|byte| byte | 0x20)
            && if self.any_case { here.eq_ignore_ascii_case(self.text) } else { here == self.text }
            && !(self.starts_word && joins(before.iter().rev()))
            && !(self.ends_word && joins(after.iter()))
            && !(self.text.ends_with(b":") && after.starts_with(b":"))
            && (!self.at_end || after.is_empty())
            && (!self.counted || ends_in_count(before) && !after.starts_with(b":"))
    }
}

/// Whether the bytes beside a word make it part of a name, a path or a flag.
fn joins<'a>(mut outwards: impl Iterator<Item = &'a u8>) -> bool {
    match outwards.next() {
        Some(b'_' | b'-' | b'/' | b'\\') => true,
        Some(b'.') => outwards.next().is_some_and(u8::is_ascii_alphanumeric),
        Some(byte) => byte.is_ascii_alphanumeric(),
        None => false,
    }
}

fn ends_in_count(text: &[u8]) -> bool {
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let (before, count) = text.split_at(text.len() - digits);
    // What follows a word, as in "request 7 failed", names something and counts nothing.
    let leads = match before {
        [] | [.., b'(' | b'\''] => true,
        [.., last, b' '] => {
            !last.is_ascii_alphabetic()
                || COUNTED_AFTER.iter().any(|word| before.ends_with(word.as_bytes()))
        }
        _ => false,
    };
    leads && count.first().is_some_and(|&digit| digit != b'0')
}

const COUNTED_AFTER: &[&str] = &["ound ", " of ", "with ", "was ", "were ", "and ", "had "];
