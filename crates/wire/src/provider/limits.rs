//! A request's model and its limit on output, which a policy on delegation may set.

use std::ops::Range;

use weir_cut::Span;

use super::request::either;
use super::{Dialect, Request};
use crate::splice::{quoted, set_member};

/// What a request says about its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLimit {
    /// The limit that it has.
    pub asked: Option<u64>,
    /// The least that the provider would accept, or could give any answer within.
    pub least: u64,
    /// How many answers it asks for.
    pub answers: u64,
}

impl Default for OutputLimit {
    fn default() -> Self {
        Self { asked: None, least: 1, answers: 1 }
    }
}

/// Providers also take a count as `2.0`, and Gemini as `"2"`.
fn count(value: Option<Span<'_>>) -> Option<u64> {
    let written = value?.raw().trim_matches('"');
    let (whole, fraction) = written.split_once('.').unwrap_or((written, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

impl<'a> Request<'a> {
    /// Its limit on output.
    pub fn output_limit(self) -> OutputLimit {
        let (root, config) = (self.root(), self.generation_config());
        let (least, answers) =
            match self.dialect() {
                Dialect::Chat => (None, count(root.get("n"))),
                Dialect::Responses => (Some(16), None),
                // Thinking is spent from the same limit, and its own budget is part of the cached prefix.
                Dialect::Messages => (
                    count(root.pointer("/thinking/budget_tokens"))
                        .map(|budget| budget.saturating_add(1)),
                    None,
                ),
                Dialect::Gemini => {
                    let thinking = config
                        .and_then(|config| either(config, "thinkingConfig", "thinking_config"));
                    let budget = count(thinking.and_then(|thinking| {
                        either(thinking, "thinkingBudget", "thinking_budget")
                    }));
                    (
                        budget.map(|budget| budget.saturating_add(1)),
                        count(config.and_then(|config| {
                            either(config, "candidateCount", "candidate_count")
                        })),
                    )
                }
            };
        let asked = self.limits().filter_map(|limit| count(Some(limit))).max();
        OutputLimit { asked, least: least.unwrap_or(1), answers: answers.unwrap_or(1).max(1) }
    }

    /// The edits that lower that limit to `tokens`, or add one.
    pub fn lower_output(self, tokens: u64) -> Vec<(Range<usize>, String)> {
        let text = tokens.to_string();
        if self.limits().next().is_some() {
            let above =
                self.limits().filter(|&limit| count(Some(limit)).is_none_or(|own| own > tokens));
            return above.map(|limit| (limit.range(), text.clone())).collect();
        }
        vec![match (self.dialect(), self.generation_config()) {
            (Dialect::Gemini, None) => set_member(
                self.body(),
                "generationConfig",
                &format!(r#"{{"maxOutputTokens":{text}}}"#),
            ),
            (_, config) => set_member(config.unwrap_or(self.root()), self.limit_keys()[0], &text),
        }]
    }

    /// The edit that names another model, unless the request's path does that.
    pub fn set_model(self, model: &str) -> Option<(Range<usize>, String)> {
        self.root().get("model").map(|named| (named.range(), quoted(model)))
    }

    fn generation_config(self) -> Option<Span<'a>> {
        either(self.body(), "generationConfig", "generation_config")
            .filter(|config| self.dialect() == Dialect::Gemini && config.is_object())
    }

    /// The first is the one to add.
    fn limit_keys(self) -> &'static [&'static str] {
        match self.dialect() {
            Dialect::Chat => &["max_completion_tokens", "max_tokens"],
            Dialect::Responses => &["max_output_tokens"],
            Dialect::Messages => &["max_tokens"],
            Dialect::Gemini => &["maxOutputTokens", "max_output_tokens"],
        }
    }

    fn limits(self) -> impl Iterator<Item = Span<'a>> {
        let holder = if self.dialect() == Dialect::Gemini {
            self.generation_config()
        } else {
            Some(self.root())
        };
        self.limit_keys().iter().filter_map(move |key| holder?.get(key))
    }
}

#[cfg(test)]
mod tests {
    use weir_cut::Document;

    use super::*;
    use crate::splice::edited;

    #[test]
    fn a_limit_never_goes_into_a_wrapper_that_is_no_object() {
        let body = br#"{"request":1}"#;
        let document = Document::parse(body).unwrap();
        let edits = Request::new(Dialect::Gemini, document.root()).unwrap().lower_output(5);
        assert_eq!(
            edited(body, edits),
            br#"{"request":1,"generationConfig":{"maxOutputTokens":5}}"#
        );
    }
}
