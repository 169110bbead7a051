//! What is stored with a result that a model may read.

use std::fmt;

use serde::{Deserialize, Serialize};
use weir_cut::Hints;
use weir_policy::Extraction;

use super::credentials;

/// The most of each hint that is stored. A result's record is read for every page.
const HINT_BYTES: usize = 1024;

/// The terms travel with the result, since its reader may have no policy and never has its hints.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct AskTerms {
    pub(crate) extraction: Extraction,
    /// The session that pays.
    pub(crate) session: Option<String>,
    arguments: String,
    thought: String,
    task: String,
}

impl AskTerms {
    /// A credential among the arguments is meant for the tool, so it is neither stored nor shown to a model.
    pub(crate) fn new(extraction: &Extraction, session: Option<&str>, hints: &Hints) -> Self {
        let arguments = credentials::mask(&hints.arguments);
        let [arguments, thought, task] = [&*arguments, &hints.thought, &hints.task]
            .map(|text| text[..text.floor_char_boundary(HINT_BYTES)].to_owned());
        Self {
            extraction: extraction.clone(),
            session: session.map(str::to_owned),
            arguments,
            thought,
            task,
        }
    }

    pub(super) fn hints(&self, tool: &str) -> Hints {
        let Self { arguments, thought, task, .. } = self.clone();
        Hints { tool: tool.to_owned(), arguments, thought, task, failed: false }
    }
}

/// The hints quote the conversation, so they never reach a log.
impl fmt::Debug for AskTerms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AskTerms").field("extraction", &self.extraction).finish_non_exhaustive()
    }
}
