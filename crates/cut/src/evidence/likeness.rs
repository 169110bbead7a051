//! Which lines repeat each other.

use super::clean;
use super::kind::Kind;

/// Lines that agree this far are taken to agree.
const ENOUGH: usize = 240;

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
pub(super) struct Likeness {
    pub(super) exact: u64,
    /// Leaves out the words that hold a number or, in a finding, a path.
    pub(super) variant: u64,
    /// Also leaves out the names that a finding quotes.
    pub(super) family: u64,
}

impl Likeness {
    pub(super) fn of(line: &[u8], kind: Kind) -> Self {
        let message = clean::message(line);
        // In a JSON record every word is quoted, and any may hold a path.
        let is_record = message.starts_with(b"{");
        let (variant_ignores, family_ignores) = match kind {
            Kind::Frame => (0, 0),
            _ if kind.weight() > 0.0 && !is_record => (DIGIT | SLASH, DIGIT | SLASH | QUOTE),
            _ => (DIGIT, DIGIT),
        };
        let mut likeness = Self { exact: 0, variant: 0, family: kind as u64 };
        let mut add = |word: u64, traits: u8| {
            let mix = |hash: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x517c_c1b7_2722_0a95);
            let unless = |ignored, hash| if traits & ignored == 0 { mix(hash) } else { hash };
            likeness = Self {
                exact: mix(likeness.exact),
                variant: unless(variant_ignores, likeness.variant),
                family: unless(family_ignores, likeness.family),
            };
        };
        let (mut word, mut traits) = (0_u64, 0);
        for &byte in &message[..message.len().min(ENOUGH)] {
            if byte != b' ' && byte != b',' {
                word = word.rotate_left(7) ^ u64::from(byte);
                traits |= TRAITS[usize::from(byte)];
            } else if word != 0 {
                add(word, traits);
                (word, traits) = (0, 0);
            }
        }
        add(word, traits);
        likeness
    }
}
