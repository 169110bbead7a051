//! Finds every phrase of a table in a line.
//!
//! This filter on the phrases' first four bytes is kept because the evidence benchmark runs faster
//! with it than with `aho-corasick`, whose automaton also takes milliseconds to build in each process.

const FILTER_BITS: u32 = 15;

/// What a phrase needs on one side of it.
#[derive(Clone, Copy)]
enum Edge {
    Anything,
    WordBreak,
    Count,
    LineEnd,
}

struct Phrase<T> {
    label: T,
    text: &'static [u8],
    /// The first eight bytes of `text`, [`folded`], and a mask of those that exist.
    opening: (u64, u64),
    any_case: bool,
    before: Edge,
    after: Edge,
}

pub(crate) struct Matcher<T> {
    /// Phrases that are tied to the start, by their first byte in lower case.
    leading: Vec<Vec<Phrase<T>>>,
    /// The other phrases, in groups that share a slot of the filter.
    groups: Vec<Vec<Phrase<T>>>,
    /// One more than the index of a group, or zero.
    filter: Vec<u16>,
}

impl<T: Copy> Matcher<T> {
    /// The notation is described in [`super::phrases`].
    pub(crate) fn new(table: &[(T, &[&'static str])]) -> Self {
        let mut leading: Vec<Vec<_>> = (0..=u8::MAX).map(|_| Vec::new()).collect();
        let (mut groups, mut filter) = (Vec::<Vec<_>>::new(), vec![0; 1 << FILTER_BITS]);
        for &(label, spellings) in table {
            for spelling in spellings {
                if let Some(rest) = spelling.strip_prefix('^') {
                    let phrase = Phrase::new(label, rest);
                    leading[usize::from(phrase.text[0].to_ascii_lowercase())].push(phrase);
                    continue;
                }
                let phrase = Phrase::new(label, spelling);
                let group = &mut filter[slot_of(phrase.opening.0)];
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
    pub(crate) fn leading(&self, line: &[u8]) -> impl Iterator<Item = T> {
        let first = line.first().map_or(0, u8::to_ascii_lowercase);
        let opening = folded(line);
        let phrases = self.leading[usize::from(first)].iter();
        phrases.filter(move |phrase| phrase.is_at(line, 0, opening)).map(|phrase| phrase.label)
    }

    /// Reports the label and the offset of each of the other phrases, from left to right.
    pub(crate) fn floating(&self, line: &[u8], mut found: impl FnMut(T, usize)) {
        // A length that the compiler can see spares the loop its bounds check.
        let filter = &self.filter[..1 << FILTER_BITS];
        let mut from = 0;
        while let Some(skipped) = line[from..].array_windows().position(|&w| filter[slot(w)] != 0) {
            let at = from + skipped;
            let opening = folded(&line[at..]);
            for phrase in &self.groups[usize::from(filter[slot_of(opening)]) - 1] {
                if phrase.is_at(line, at, opening) {
                    found(phrase.label, at);
                }
            }
            from = at + 1;
        }
    }
}

/// The first eight bytes with the bit set that makes a letter lower case.
fn folded(bytes: &[u8]) -> u64 {
    let short = || bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    bytes.first_chunk().map_or_else(short, |&chunk| u64::from_le_bytes(chunk))
        | 0x2020_2020_2020_2020
}

fn slot(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) | 0x2020_2020;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - FILTER_BITS)) as usize
}

fn slot_of(opening: u64) -> usize {
    slot(opening.to_le_bytes().as_chunks().0[0])
}

impl<T> Phrase<T> {
    fn new(label: T, spelling: &'static str) -> Self {
        let (before, text) = match spelling.as_bytes() {
            [b'%', rest @ ..] => (Edge::Count, rest),
            [b'*', rest @ ..] if rest[0].is_ascii_alphabetic() => (Edge::Anything, rest),
            all @ [first, ..] if first.is_ascii_alphanumeric() => (Edge::WordBreak, all),
            all => (Edge::Anything, all),
        };
        let (after, text) = match text {
            [rest @ .., b'$'] => (Edge::LineEnd, rest),
            [rest @ .., b'#'] => (Edge::Count, rest),
            [rest @ .., b'*'] => (Edge::Anything, rest),
            [.., last] if last.is_ascii_alphanumeric() => (Edge::WordBreak, text),
            _ => (Edge::Anything, text),
        };
        let mask = u64::MAX >> (8 * 8_usize.saturating_sub(text.len()));
        let any_case = !text.iter().any(u8::is_ascii_uppercase);
        Self { label, text, opening: (folded(text) & mask, mask), any_case, before, after }
    }

    #[inline]
    fn is_at(&self, line: &[u8], at: usize, opening: u64) -> bool {
        opening & self.opening.1 == self.opening.0 && self.is_wholly_at(line, at)
    }

    fn is_wholly_at(&self, line: &[u8], at: usize) -> bool {
        let (before, rest) = line.split_at(at);
        let Some((here, after)) = rest.split_at_checked(self.text.len()) else { return false };
        let opens = match self.before {
            Edge::WordBreak => !joins(before.iter().rev()),
            Edge::Count => ends_in_count(before) && !after.starts_with(b":"),
            _ => true,
        };
        let closes = match self.after {
            Edge::WordBreak => !joins(after.iter()),
            Edge::LineEnd => after.is_empty(),
            Edge::Count => matches!(after, [b'1'..=b'9', ..]),
            // Two colons make a path, as in `error::LineKind`.
            Edge::Anything => !(self.text.ends_with(b":") && after.starts_with(b":")),
        };
        opens
            && closes
            && if self.any_case { here.eq_ignore_ascii_case(self.text) } else { here == self.text }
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
    let anchors = match before {
        [] | [.., b'(' | b'\''] => true,
        [.., last, b' '] => {
            !last.is_ascii_alphabetic()
                || COUNTED_AFTER.iter().any(|word| before.ends_with(word.as_bytes()))
        }
        _ => false,
    };
    anchors && count.first().is_some_and(|&digit| digit != b'0')
}

const COUNTED_AFTER: &[&str] = &["ound ", " of ", "with ", "was ", "were ", "and ", "had "];
