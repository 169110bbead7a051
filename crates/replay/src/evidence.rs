//! What a case's task needs to see, and whether a text shows it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// The corpus format names colour codes alone, so this is narrower than what a page leaves out.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;?]*[ -/]*[@-~]").expect("the pattern is valid"));

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt]))+"#).expect("the pattern is valid")
});

static PUNCTUATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ?([\[\]{}:,]) ?").expect("the pattern is valid"));

/// One piece of evidence, as a list of acceptable wordings.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "RawExpectation")]
pub(crate) struct Expectation(Vec<String>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "an entry of `expect` must be a string or a list of strings")]
enum RawExpectation {
    One(String),
    Any(Vec<String>),
}

impl TryFrom<RawExpectation> for Expectation {
    type Error = &'static str;

    fn try_from(raw: RawExpectation) -> Result<Self, Self::Error> {
        let wordings: Vec<_> = match raw {
            RawExpectation::One(text) => vec![normalize(&text)],
            RawExpectation::Any(texts) => texts.iter().map(|text| normalize(text)).collect(),
        };
        if wordings.is_empty() || wordings.iter().any(String::is_empty) {
            return Err("an entry of `expect` is empty");
        }
        Ok(Self(wordings))
    }
}

impl Expectation {
    /// The evidence with this one wording, which has a letter or a digit.
    pub(crate) fn of(wording: &str) -> Self {
        Self(vec![normalize(wording)])
    }

    pub(crate) fn is_in(&self, text: &NormalizedText) -> bool {
        let has_respelled = |text: &String| {
            let mut wordings = self.0.iter().map(|wording| respelled(wording));
            wordings.any(|wording| !wording.is_empty() && text.contains(&wording))
        };
        self.0.iter().any(|wording| text.text.contains(wording))
            || text.respelled.as_ref().is_some_and(has_respelled)
    }

    pub(crate) fn wordings(&self) -> &[String] {
        &self.0
    }
}

/// How a result's text may be written differently on its pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    Fixed,
    /// Pages drop the whitespace between values, and the later pages of a string have no escapes.
    Json,
}

impl Spelling {
    pub(crate) fn of(result: &str) -> Self {
        let result = result.trim_start_matches('\u{feff}').trim_start();
        let mut values = serde_json::Deserializer::from_str(result).into_iter::<IgnoredAny>();
        let is_json = result.starts_with(['{', '[', '"']) && values.all(|value| value.is_ok());
        if is_json { Self::Json } else { Self::Fixed }
    }
}

/// Text without colour codes, and with one space for each run of whitespace.
pub(crate) struct NormalizedText {
    text: String,
    respelled: Option<String>,
}

impl NormalizedText {
    pub(crate) fn of(text: &str, spelling: Spelling) -> Self {
        Self {
            text: normalize(text),
            respelled: (spelling == Spelling::Json).then(|| respelled(text)),
        }
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }
}

fn normalize(text: &str) -> String {
    COLOUR.replace_all(text, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A piece of JSON with no escapes, and no space around its punctuation.
fn respelled(json: &str) -> String {
    let unescaped = ESCAPES.replace_all(json, |found: &Captures<'_>| {
        serde_json::from_str(&format!("\"{}\"", &found[0])).unwrap_or_else(|_| found[0].to_owned())
    });
    PUNCTUATION.replace_all(&normalize(&unescaped), "$1").into_owned()
}
