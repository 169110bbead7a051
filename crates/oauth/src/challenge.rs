//! What a server's `WWW-Authenticate` says.

use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use http_auth::ChallengeParser;

/// The parameters of a `Bearer` challenge (RFC 6750 and RFC 9728).
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Challenge {
    pub(crate) error: Option<String>,
    pub(crate) resource_metadata: Option<String>,
    pub(crate) scopes: Vec<String>,
}

impl Challenge {
    /// The challenge is empty if `headers` hold none that can be read.
    pub(crate) fn of(headers: &HeaderMap) -> Self {
        let lines = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|line| line.to_str().ok());
        let bearer = lines
            .flat_map(|line| ChallengeParser::new(line).map_while(Result::ok))
            .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"));
        let parameter = |name: &str| {
            let mut parameters = bearer.as_ref()?.params.iter();
            let (_, value) = parameters.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(value.to_unescaped())
        };
        let scope = parameter("scope").unwrap_or_default();
        Self {
            error: parameter("error"),
            resource_metadata: parameter("resource_metadata"),
            scopes: scope.split_whitespace().map(str::to_owned).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bearer_challenge_is_read() {
        let line = r#"Basic scope="x", bearer realm="a, scope=\"y\"", Scope="a b", error=bad"#;
        let headers = HeaderMap::from_iter([(WWW_AUTHENTICATE, line.parse().unwrap())]);
        let Challenge { error, resource_metadata, scopes } = Challenge::of(&headers);
        assert_eq!((error.as_deref(), resource_metadata), (Some("bad"), None));
        assert_eq!(scopes, ["a", "b"]);
    }
}
