//! Why there is no token that the upstream takes.

use std::fmt;

use tokio::task::JoinError;
use weir_settings::printable;
use weir_store::StoreError;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Only a user at a browser can help.
    #[error("{cause}; run `{command}`")]
    LoginRequired { cause: String, command: String },
    /// The authorization server answered with one of OAuth's errors.
    #[error("the authorization server refused {what}: {refusal}")]
    Refused { what: &'static str, refusal: Refusal },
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
pub struct Refusal {
    pub(crate) code: String,
    description: Option<String>,
}

impl Refusal {
    /// Some servers quote the credential that they refuse, so `secrets` are taken out of their words.
    pub(crate) fn new(code: &str, description: Option<&str>, secrets: &[&str]) -> Self {
        let redact = |text: &str| {
            let secrets = secrets.iter().filter(|secret| !secret.is_empty());
            excerpt(&secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]")))
        };
        Self { code: redact(code), description: description.map(redact) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.code)?;
        self.description.iter().try_for_each(|description| write!(f, " ({description})"))
    }
}

/// A server's words, made short and safe to print.
pub(crate) fn excerpt(text: &str) -> String {
    printable(&text[..text.floor_char_boundary(200)]).into_owned()
}
