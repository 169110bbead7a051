//! A call's arguments, in which a contract may lower an integer.

use percent_encoding::percent_decode_str;
use weir_hash::Sha256;
use weir_json::{Document, Span, pointer};

/// The arguments as they were sent. A pointer names a place in the JSON, or else a query parameter.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Arguments {
    /// A JSON body, or the `arguments` of an MCP call.
    pub json: Option<String>,
    pub query: Option<String>,
}

impl Arguments {
    /// Sets the integer at `pointer` to `maximum` if it is larger, and returns the old value.
    /// Nothing else changes, and nothing that is not an integer is taken for one.
    pub fn lower(&mut self, pointer: &str, maximum: u64) -> Option<u128> {
        let above = |digits: &str| integer(digits).filter(|&value| value > maximum.into());
        let in_json = self.json.as_deref().and_then(|json| {
            let document = Document::parse(json.as_bytes())?;
            document.root().pointer(pointer).map(Span::range)
        });
        if let Some((json, place)) = self.json.as_mut().zip(in_json) {
            let from = above(&json[place.clone()])?;
            json.replace_range(place, &maximum.to_string());
            return Some(from);
        }

        let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
        let mut largest = None;
        // Servers differ on which of two values counts, so each is lowered.
        let pairs = self.query.as_deref()?.split('&').map(|pair| {
            let Some((key, value)) = pair.split_once('=') else { return pair.to_owned() };
            let from = (pointer::member("", &decoded(key)) == pointer)
                .then(|| above(&decoded(value)))
                .flatten();
            largest = largest.max(from);
            from.map_or_else(|| pair.to_owned(), |_| format!("{key}={maximum}"))
        });
        self.query = Some(pairs.collect::<Vec<_>>().join("&"));
        largest
    }

    /// The hex SHA-256 of the JSON's canonical form (RFC 8785), followed by the query.
    pub fn sha256(&self) -> String {
        let json = self.json.as_deref().unwrap_or_default();
        // Canonical numbers are doubles, which would give two long ids the same hash.
        let exact = !json
            .split(|character: char| !character.is_ascii_digit())
            .any(|digits| digits.len() > 15);
        let canonical = exact.then(|| serde_json_canonicalizer::pipe(json).ok()).flatten();
        let hash = Sha256::new().chain_update(canonical.as_deref().unwrap_or(json));
        hex::encode(hash.chain_update(self.query.as_deref().unwrap_or_default()).finalize())
    }
}

fn integer(digits: &str) -> Option<u128> {
    let valid = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    valid.then(|| digits.parse().unwrap_or(u128::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn json(text: &str) -> Arguments {
        Arguments { json: Some(text.to_owned()), query: None }
    }

    #[test]
    fn only_an_integer_above_the_maximum_changes() {
        let mut arguments = json(r#"{ "p": 0.10, "page": {"limit": 500} }"#);
        assert_eq!(arguments.lower("/page/limit", 10), Some(500));
        assert_eq!(arguments, json(r#"{ "p": 0.10, "page": {"limit": 10} }"#));
        for value in ["10", "-500", "500.0", "5e2", "\"500\"", "null", "[500]"] {
            let mut arguments = json(&format!(r#"{{"limit":{value}}}"#));
            assert_eq!(arguments.clone().lower("/absent", 10), None);
            assert_eq!(arguments.lower("/limit", 10), None, "{value}");
        }
    }

    #[test]
    fn a_parameter_is_lowered_however_it_is_spelled() {
        let mut arguments = Arguments {
            json: None,
            query: Some("q=a+b%20c&%6cimit=5%30&flag&limit=99&limit=3".to_owned()),
        };
        assert_eq!(arguments.lower("/limit", 10), Some(99));
        assert_eq!(arguments.query.unwrap(), "q=a+b%20c&%6cimit=10&flag&limit=10&limit=3");
    }

    #[test]
    fn a_hash_ignores_layout_but_tells_long_ids_apart() {
        assert_eq!(
            json(r#"{"b": 1, "a": 2}"#).sha256(),
            hex::encode(weir_hash::sha256(r#"{"a":2,"b":1}"#))
        );
        assert_ne!(
            json(r#"{"id":9007199254740993}"#).sha256(),
            json(r#"{"id":9007199254740992}"#).sha256()
        );
    }
}
