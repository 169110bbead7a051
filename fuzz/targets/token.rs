//! A token has one spelling, and only that one verifies.
//!
//! The input is read as a token, as text to search, and as changes to a genuine token.

#![no_main]

// The module is private to the gate and uses nothing else from it, so it is compiled here too.
#[path = "../../crates/gate/src/token.rs"]
#[allow(dead_code, reason = "the gate uses the rest")]
mod token;

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use weir_policy::{Digest, Policy};
use weir_store::ResultId;

use crate::token::{Secret, Token};

const LEN: usize = 51;
const KEY: &[u8; 16] = b"0123456789abcdef";

static DIGEST: LazyLock<Digest> = LazyLock::new(|| *Policy::embedded().digest());
static SECRETS: LazyLock<[Secret; 2]> =
    LazyLock::new(|| [KEY, b"0123456789abcdeX"].map(|key| Secret::new(key).expect("long enough")));

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [secret, other] = &*SECRETS;
    let result = ResultId(input.last_chunk().copied().unwrap_or_default());
    let token = secret.issue(result, &DIGEST, &String::from_utf8_lossy(input));
    let genuine = token.to_string().into_bytes();
    assert!(parsed(&genuine) == Some(token) && secret.signed(&token) && !other.signed(&token));
    assert!(token.result() == result && token.names_policy(&DIGEST));

    // The fuzzer sees what is compared, so it learns tokens that were issued for earlier inputs.
    let verifies = |text: &[u8]| parsed(text).is_some_and(|token| secret.signed(&token));
    assert_eq!(verifies(input), well_formed(input) && has_signature(input));
    let mut altered = genuine.clone();
    for &[change, place, byte] in input.as_chunks().0.iter().take(8) {
        let at = usize::from(place) % altered.len();
        match change % 4 {
            0 => altered[at] = byte,
            1 => altered.insert(at, byte),
            2 => altered.push(byte),
            _ => drop(altered.remove(at)),
        }
        assert_eq!(verifies(&altered), altered == genuine);
    }

    let (before, after) = input.split_at(input.len() / 2);
    for text in [input, &[before, &genuine, after].concat()] {
        let found: Vec<_> =
            Token::find_from_end(text).map(|t| t.to_string().into_bytes()).collect();
        let expected: Vec<_> = text.windows(LEN).rev().filter(|part| well_formed(part)).collect();
        assert_eq!(found, expected);
    }
});

fn well_formed(text: &[u8]) -> bool {
    text.len() == LEN
        && text.starts_with(b"w1_")
        && text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(byte))
}

fn has_signature(text: &[u8]) -> bool {
    let bytes = URL_SAFE_NO_PAD.decode(&text[3..]).expect("it is well formed");
    let hmac = Hmac::<Sha256>::new_from_slice(KEY).expect("any key will do");
    hmac.chain_update(&bytes[..24]).finalize().into_bytes()[..12] == bytes[24..]
}

/// Parses `text`, which must succeed just when it is well formed, and must spell it back.
fn parsed(text: &[u8]) -> Option<Token> {
    let token = str::from_utf8(text).ok().and_then(Token::parse);
    assert_eq!(token.is_some(), well_formed(text));
    assert!(token.is_none_or(|token| token.to_string().as_bytes() == text));
    token
}
