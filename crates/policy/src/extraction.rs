//! The `extraction` section, which lets a model answer a question about a stored result. Doc comments
//! on the raw fields are the JSON Schema's descriptions.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use weir_settings::Name;

use crate::scalar::{AtLeast, Seconds};
use crate::{Policy, Tool};

/// Offers the query `ask`, which a model answers from the stored result.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Extraction")]
pub(crate) struct RawExtraction {
    /// The model, as the config's `extractor` knows it.
    model: Name,
    /// The most that the model is given for one question. Of a larger result it sees a part.
    max_input_tokens: Option<AtLeast<1000>>,
    /// The most that the model may write for one question.
    max_output_tokens: Option<AtLeast<1>>,
    /// The seconds that one question may take, a retry included.
    timeout: Option<Seconds>,
    /// How many questions the model answers about one result.
    calls: Option<AtLeast<1>>,
}

/// The terms on which a model may read a result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extraction {
    pub model: String,
    pub max_input_tokens: u64,
    pub max_output_tokens: u64,
    pub timeout: Duration,
    pub calls: u64,
}

impl From<RawExtraction> for Extraction {
    fn from(raw: RawExtraction) -> Self {
        /// A longer wait is no different from an endless one, and could overflow a clock.
        const LONGEST: Duration = Duration::from_hours(24);
        Self {
            model: raw.model.0,
            max_input_tokens: raw.max_input_tokens.map_or(30_000, |tokens| tokens.0),
            max_output_tokens: raw.max_output_tokens.map_or(500, |tokens| tokens.0),
            timeout: raw.timeout.map_or(Duration::from_secs(20), |seconds| seconds.0.min(LONGEST)),
            calls: raw.calls.map_or(3, |calls| calls.0),
        }
    }
}

impl Policy {
    pub fn has_extraction(&self) -> bool {
        self.extraction.is_some()
    }

    /// The terms of extraction from this tool's results. Every rule that matches can turn it off, so that
    /// a rule that is added for a budget cannot send a result to the model by accident.
    pub(crate) fn extraction<'t>(
        &self,
        route: &str,
        tool: impl Into<Tool<'t>>,
    ) -> Option<&Extraction> {
        let tool = tool.into();
        let mut vetoes = self.rules.iter().filter(|rule| rule.forbids_extraction);
        self.extraction
            .as_ref()
            .filter(|_| !vetoes.any(|rule| rule.selector.may_match(route, tool)))
    }

    /// Whether a result of no known shape gets a model's answer without being asked for one.
    pub fn extracts_unprompted(&self) -> bool {
        self.asks_for_micro_context && self.has_extraction()
    }
}
