//! Where the model of a policy's `extraction` is.

use std::env;

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue, Uri};
use serde::Deserialize;

use super::address::{InvalidUpstream, parse_upstream};

#[derive(Clone, Debug)]
pub struct ExtractorConfig {
    /// The endpoint, and not only the API's base.
    pub(crate) url: Uri,
    pub(crate) api: Api,
    /// Every value is marked sensitive.
    pub(crate) headers: HeaderMap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum Api {
    /// Chat Completions, which most servers speak.
    #[default]
    Chat,
    Messages,
}

/// A variable that cannot be used. The message never quotes its value.
#[derive(Debug, thiserror::Error)]
#[error("check {0}: {1}")]
pub struct InvalidVariable(&'static str, String);

impl TryFrom<String> for Api {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "chat" => Ok(Self::Chat),
            "messages" => Ok(Self::Messages),
            _ => Err("this is not an extractor's API; write `chat` or `messages`"),
        }
    }
}

impl ExtractorConfig {
    /// `url` may be the API's base, with or without `/v1`, or the endpoint itself.
    pub(super) fn new(url: &str, api: Api, headers: HeaderMap) -> Result<Self, InvalidUpstream> {
        let base = parse_upstream(url)?;
        let endpoint = if api == Api::Chat { "/chat/completions" } else { "/messages" };
        let version = if base.path() == "/" { "/v1" } else { "" };
        let url = url.trim().trim_end_matches('/').trim_end_matches(endpoint);
        Ok(Self { url: parse_upstream(&[url, version, endpoint].concat())?, api, headers })
    }

    /// The extractor in `WEIR_EXTRACTOR_URL`, `WEIR_EXTRACTOR_API` and `WEIR_EXTRACTOR_KEY`, if there is one.
    pub fn from_env() -> Result<Option<Self>, InvalidVariable> {
        const URL: &str = "WEIR_EXTRACTOR_URL";
        const API: &str = "WEIR_EXTRACTOR_API";
        const KEY: &str = "WEIR_EXTRACTOR_KEY";
        let variable = |name| env::var(name).ok().filter(|value| !value.trim().is_empty());
        let Some(url) = variable(URL) else { return Ok(None) };
        let api = variable(API).map_or(Ok(Api::default()), Api::try_from);
        let api = api.map_err(|error| InvalidVariable(API, error.to_owned()))?;
        let mut headers = HeaderMap::new();
        if let Some(key) = variable(KEY) {
            let (name, value) = match api {
                Api::Chat => (AUTHORIZATION, format!("Bearer {}", key.trim())),
                Api::Messages => (HeaderName::from_static("x-api-key"), key.trim().to_owned()),
            };
            let mut value = HeaderValue::try_from(value)
                .map_err(|_| InvalidVariable(KEY, "a key is one line of ASCII".to_owned()))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Self::new(&url, api, headers)
            .map(Some)
            .map_err(|error| InvalidVariable(URL, error.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_completed_to_its_endpoint() {
        for (url, api, endpoint) in [
            ("http://host:1", Api::Chat, "http://host:1/v1/chat/completions"),
            ("http://host/openai/v1/", Api::Chat, "http://host/openai/v1/chat/completions"),
            ("https://host/v1/chat/completions", Api::Chat, "https://host/v1/chat/completions"),
            ("https://host/", Api::Messages, "https://host/v1/messages"),
            ("https://host/v1/messages", Api::Messages, "https://host/v1/messages"),
        ] {
            assert_eq!(ExtractorConfig::new(url, api, HeaderMap::new()).unwrap().url, endpoint);
        }
    }
}
