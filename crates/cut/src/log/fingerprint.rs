//! Hashes that tell which lines repeat each other.

use super::clean;
use super::kind::LineKind;
use crate::text::words::mix;

/// Lines that agree in this many leading bytes count as the same.
pub(crate) const HASHED_BYTES: usize = 240;

const DIGIT: u8 = 1;
const SLASH: u8 = 2;
const QUOTE: u8 = 4;

/// What each byte says about the word that it is in.
const TRAITS: [u8; 256] = {
    let mut traits = [0; 256];
    let mut digit = b'0' as usize;
    while digit <= b'9' as usize {
        traits[digit] = DIGIT;
        digit += 1;
    }
    traits[b'/' as usize] = SLASH;
    traits[b'"' as usize] = QUOTE;
    traits[b'\'' as usize] = QUOTE;
    traits[b'`' as usize] = QUOTE;
    // The first byte of a curly quote.
    traits[0xe2] = QUOTE;
    traits
};

/// Hashes of a line, from the finest to the coarsest.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fingerprint {
    pub(crate) exact: u64,
    /// Leaves out the words that hold a number or, in a finding, a path.
    pub(crate) variant: u64,
    /// Also leaves out the names that a finding quotes.
    pub(crate) family: u64,
}

impl Fingerprint {
    pub(crate) fn of(line: &[u8], kind: LineKind) -> Self {
        let message = clean::message(line);
        // In a JSON record every word is quoted, and any may hold a path.
        let is_record = message.starts_with(b"{");
        let (variant_ignores, family_ignores) = match kind {
            LineKind::Frame => (0, 0),
            _ if kind.weight() > 0.0 && !is_record => (DIGIT | SLASH, DIGIT | SLASH | QUOTE),
            _ => (DIGIT, DIGIT),
        };
        let mut fingerprint = Self { exact: 0, variant: 0, family: kind as u64 };
        let mut add = |word: u64, traits: u8| {
            let unless = |ignored, hash| if traits & ignored == 0 { mix(hash, word) } else { hash };
            fingerprint = Self {
                exact: mix(fingerprint.exact, word),
                variant: unless(variant_ignores, fingerprint.variant),
                family: unless(family_ignores, fingerprint.family),
            };
        };
        let (mut word, mut traits) = (0_u64, 0);
        for &byte in &message[..message.len().min(HASHED_BYTES)] {
            if byte != b' ' && byte != b',' {
                word = word.rotate_left(7) ^ u64::from(byte);
                traits |= TRAITS[usize::from(byte)];
            } else if word != 0 {
                add(word, traits);
                (word, traits) = (0, 0);
            }
        }
        add(word, traits);
        fingerprint
    }
}
