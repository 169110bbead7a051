//! Masks the credentials in a call's arguments, as far as their names give them away.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// How the name of a credential ends.
const NAME: &str =
    "(?:key|token|secret|passw(?:or)?d|sig|signature|auth|authorization|credentials?|cookie)";

/// A string within a JSON string, a JSON string, a shell's string, or a word.
const VALUE: &str = r#"\\".*?(?:\\"|$)|"(?:[^"\\]|\\.)*"?|'[^']*'?|(?:bearer |basic )?[^&\s"']+"#;

/// A value after `NAME=`, `"NAME":` or `--NAME`.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let lead = format!(r#"{NAME}\\?["']? *[:=] *|--[a-z-]*{NAME} +"#);
    Regex::new(&format!("(?i)({lead})(?:{VALUE})")).expect("the pattern is valid")
});

pub(super) fn mask(arguments: &str) -> Cow<'_, str> {
    CREDENTIAL.replace_all(arguments, "${1}…")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_credentials_value_is_masked() {
        for (arguments, masked) in [
            ("/a?X-Amz-Signature=9f&keyword=rain", "/a?X-Amz-Signature=…&keyword=rain"),
            (r#"{"apiKey": "a \" b","author":"Ann"}"#, r#"{"apiKey": …,"author":"Ann"}"#),
            (r#"{"body":"{\"password\":\"a b\"}"}"#, r#"{"body":"{\"password\":…}"}"#),
            ("curl -H 'Authorization: Bearer abc' url", "curl -H 'Authorization: …' url"),
            ("GH_TOKEN=abc gh --api-key 'a b' list", "GH_TOKEN=… gh --api-key … list"),
            ("grep token src", "grep token src"),
        ] {
            assert_eq!(mask(arguments), masked);
        }
    }
}
