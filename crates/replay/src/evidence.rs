//! What a case's task needs to see, and whether a text shows it.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The corpus format names colour codes alone, so this is narrower than what a page leaves out.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;?]*[ -/]*[@-~]").expect("the pattern is valid"));

/// One piece of evidence, in each of the wordings that would do.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) struct Expectation(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "an entry of `expect` must be a string or a list of strings")]
enum Written {
    One(String),
    Any(Vec<String>),
}

impl TryFrom<Written> for Expectation {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let wordings: Vec<_> = match written {
            Written::One(text) => vec![Plain::of(&text).0],
            Written::Any(texts) => texts.iter().map(|text| Plain::of(text).0).collect(),
        };
        if wordings.is_empty() || wordings.iter().any(String::is_empty) {
            return Err("an entry of `expect` is empty");
        }
        Ok(Self(wordings))
    }
}

impl Expectation {
    pub(crate) fn is_in(&self, text: &Plain) -> bool {
        self.0.iter().any(|wording| text.0.contains(wording))
    }

    pub(crate) fn wordings(&self) -> &[String] {
        &self.0
    }
}

/// Text without colour codes, and with one space for each run of whitespace.
pub(crate) struct Plain(String);

impl Plain {
    pub(crate) fn of(text: &str) -> Self {
        Self(COLOUR.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn into_text(self) -> String {
        self.0
    }
}
