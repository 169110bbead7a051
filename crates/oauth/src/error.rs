//! Why there is no token that the upstream takes.

use std::fmt;

use tokio::task::JoinError;
use url::form_urlencoded::byte_serialize;
use weir_settings::printable;
use weir_store::StoreError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Only a user at a browser can help.
    #[error("{cause}; run `{command}`")]
    LoginRequired { cause: String, command: String },
    /// The authorization server answered with one of OAuth's errors.
    #[error("the authorization server refused {what}: {refusal}")]
    Refused { what: &'static str, refusal: ErrorResponse },
    #[error("{0}")]
    Failed(String),
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<JoinError> for Error {
    fn from(error: JoinError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The `error` and the `error_description` of an answer.
#[derive(Clone, Debug)]
pub struct ErrorResponse {
    pub(crate) code: String,
    description: Option<String>,
}

impl ErrorResponse {
    /// Some servers quote the credential that they refuse, so `secrets` are taken out of their words.
    pub(crate) fn new(code: &str, description: Option<&str>, secrets: &[&str]) -> Self {
        let redact = |text: &str| {
            let spellings =
                secrets.iter().filter(|secret| !secret.is_empty()).flat_map(|&secret| {
                    [byte_serialize(secret.as_bytes()).collect(), secret.to_owned()]
                });
            excerpt(&spellings.fold(text.to_owned(), |text, it| text.replace(&it, "[secret]")))
        };
        // Weir acts on the code, which a short secret must not be able to respell.
        let is_code = code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let code = if is_code { excerpt(code) } else { redact(code) };
        Self { code, description: description.map(redact) }
    }
}

impl fmt::Display for ErrorResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.code)?;
        self.description.iter().try_for_each(|description| write!(f, " ({description})"))
    }
}

/// A server's words, made short and safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    let text = printable(text);
    text[..text.floor_char_boundary(200)].to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_refusal_keeps_its_code_and_loses_each_spelling_of_a_secret() {
        let refusal =
            super::ErrorResponse::new("invalid_grant", Some("x/y or x%2Fy\n"), &["x/y", "_"]);
        assert_eq!(refusal.to_string(), r"invalid_grant ([secret] or [secret]\n)");
    }
}
