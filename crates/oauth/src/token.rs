//! The token endpoint: grants go in, and tokens come out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use http::header::{AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderValue, Request};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::form_urlencoded::Serializer;

use crate::error::{Error, excerpt};
use crate::fetch::{Fetcher, read_answer};
use crate::registration::{AuthMethod, Credentials};
use crate::secret::Secret;

/// How long before its end a token is renewed, unless that is more than half of its life.
const MARGIN: SignedDuration = SignedDuration::from_mins(1);

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Tokens {
    pub(crate) access: Secret,
    pub(crate) refresh: Option<Secret>,
    issued: Timestamp,
    expires: Option<Timestamp>,
}

impl Tokens {
    pub(crate) fn is_due(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|end| {
            end.duration_since(now) <= MARGIN.min(end.duration_since(self.issued) / 2)
        })
    }

    pub(crate) fn is_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|end| end <= now)
    }

    /// The value of `Authorization`.
    pub(crate) fn bearer(&self) -> Result<HeaderValue, Error> {
        let mut value = HeaderValue::try_from(["Bearer ", self.access.expose()].concat())
            .map_err(|_| Error::Failed("the access token is not fit for a header".to_owned()))?;
        value.set_sensitive(true);
        Ok(value)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Grant<'a> {
    Code { code: &'a Secret, verifier: &'a Secret, redirect_uri: &'a str },
    Refresh(&'a Secret),
    ClientCredentials { scope: &'a str },
}

impl<'a> Grant<'a> {
    fn name(self) -> &'static str {
        match self {
            Self::Code { .. } => "the authorization code",
            Self::Refresh(_) => "the refresh token",
            Self::ClientCredentials { .. } => "the client credentials",
        }
    }

    /// The parameters that may be shown, and those that may not.
    fn parameters(self) -> [Vec<(&'static str, &'a str)>; 2] {
        match self {
            Self::Code { code, verifier, redirect_uri } => [
                vec![("grant_type", "authorization_code"), ("redirect_uri", redirect_uri)],
                vec![("code", code.expose()), ("code_verifier", verifier.expose())],
            ],
            Self::Refresh(token) => {
                [vec![("grant_type", "refresh_token")], vec![("refresh_token", token.expose())]]
            }
            Self::ClientCredentials { scope } => {
                [vec![("grant_type", "client_credentials"), ("scope", scope)], Vec::new()]
            }
        }
    }
}

/// Where tokens come from, for which resource, and to which client.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct TokenEndpoint {
    pub(crate) url: String,
    pub(crate) resource: String,
    pub(crate) credentials: Credentials,
}

impl TokenEndpoint {
    /// `configured` is the config's `client_secret`, which is never stored.
    pub(crate) async fn request(
        &self,
        fetcher: &Fetcher,
        configured: Option<&Secret>,
        grant: Grant<'_>,
    ) -> Result<Tokens, Error> {
        let Credentials { secret, method, fallback, .. } = &self.credentials;
        let secret = secret.as_ref().or(configured).map(Secret::expose);
        let answer = self.attempt(fetcher, secret, *method, grant).await;
        match (&answer, fallback.filter(|_| secret.is_some())) {
            (Err(Error::Refused { refusal, .. }), Some(method))
                if refusal.code == "invalid_client" =>
            {
                self.attempt(fetcher, secret, method, grant).await
            }
            _ => answer,
        }
    }

    async fn attempt(
        &self,
        fetcher: &Fetcher,
        secret: Option<&str>,
        method: AuthMethod,
        grant: Grant<'_>,
    ) -> Result<Tokens, Error> {
        let (url, id) = (fetcher.checked("token endpoint", &self.url)?, &self.credentials.id);
        let [mut public, private] = grant.parameters();
        let mut secrets: Vec<_> = private.iter().map(|&(_, value)| value).chain(secret).collect();
        public.extend([("resource", self.resource.as_str()), ("client_id", id)]);
        let mut head = Request::builder()
            .method("POST")
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let basic = secret.filter(|_| method == AuthMethod::Basic).map(|secret| {
            let [id, secret] = [id, secret].map(|part| utf8_percent_encode(part, RESERVED));
            STANDARD.encode(format!("{id}:{secret}"))
        });
        if let Some(basic) = &basic {
            head = head.header(AUTHORIZATION, format!("Basic {basic}"));
            secrets.push(basic);
        }
        let in_form = secret.filter(|_| basic.is_none()).map(|secret| ("client_secret", secret));
        let pairs = public.into_iter().chain(private).chain(in_form);
        let form = Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(_, value)| !value.is_empty()))
            .finish();

        let issued = Timestamp::now();
        let response = fetcher.fetch(&url, head, form).await?;
        tokens(&read_answer(&response, grant.name(), &secrets)?, issued)
    }
}

/// The members are read one by one, since serde's errors would quote them.
fn tokens(answer: &Value, issued: Timestamp) -> Result<Tokens, Error> {
    let text = |name: &str| answer[name].as_str().filter(|text| !text.is_empty());
    let failed = |what: &str| Error::Failed(format!("the authorization server sent {what}"));
    let access = text("access_token").ok_or_else(|| failed("no access token"))?;
    if let Some(kind) = text("token_type").filter(|kind| !kind.eq_ignore_ascii_case("bearer")) {
        return Err(failed(&format!("a token of the type `{}`, not Bearer", excerpt(kind))));
    }
    let seconds = answer["expires_in"].as_f64().or_else(|| text("expires_in")?.parse().ok());
    // Some servers write 0 for a token that does not expire.
    let life = seconds.filter(|&seconds| seconds > 0.0);
    let life = life.and_then(|seconds| SignedDuration::try_from_secs_f64(seconds).ok());
    let tokens = Tokens {
        access: Secret::new(access),
        refresh: text("refresh_token").map(Secret::new),
        issued,
        expires: life.and_then(|life| issued.checked_add(life).ok()),
    };
    tokens.bearer().map(|_| tokens)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_token_is_due_a_minute_early_or_halfway() {
        let at = |second| Timestamp::from_second(second).unwrap();
        for (expires_in, due) in [
            (json!(3600), Some(3540)),
            (json!("3600"), Some(3540)),
            (json!(10.0), Some(5)),
            (json!(0), None),
            (json!(1e300), None),
            (json!(null), None),
        ] {
            let answer = json!({"access_token": "a", "expires_in": expires_in});
            let tokens = tokens(&answer, at(0)).unwrap();
            assert_eq!((0..4000).find(|&now| tokens.is_due(at(now))), due, "{answer}");
        }
    }

    #[test]
    fn an_unusable_token_is_refused_and_not_quoted() {
        for (answer, cause) in [
            (json!({"access_token": ["hunter2"]}), "no access token"),
            (json!("hunter2"), "no access token"),
            (json!({"access_token": "hunter2", "token_type": "DPoP"}), "`DPoP`, not Bearer"),
            (json!({"access_token": "hunter2\r\nA: b"}), "not fit for a header"),
        ] {
            let error = tokens(&answer, Timestamp::UNIX_EPOCH).unwrap_err().to_string();
            assert!(error.contains(cause) && !error.contains("hunter2"), "{error}");
        }
    }
}
