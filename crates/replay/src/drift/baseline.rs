//! What a comparison needs of an earlier report.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use weir_events::PolicyIdentity;

use crate::run::{CorpusIdentity, Exempted};
use crate::saved::KnownFormat;

#[derive(Debug, Deserialize)]
pub(super) struct Baseline {
    #[serde(rename = "v")]
    _format: KnownFormat,
    pub(super) policy: PolicyIdentity,
    pub(super) corpus: CorpusIdentity,
    pub(super) exemptions: Vec<Exempted>,
    pub(super) tools: BTreeMap<String, ToolFigures>,
    /// The cases that have labels, by name. The reader of any other case stops at the first page.
    #[serde(deserialize_with = "labelled_cases")]
    pub(super) cases: HashMap<String, CaseFigures>,
}

#[derive(Debug, Deserialize)]
pub(super) struct ToolFigures {
    pub(super) continuation_failures: usize,
    pub(super) requested_bytes: u64,
    pub(super) effective_bytes: u64,
}

#[derive(Debug, Deserialize)]
pub(super) struct CaseFigures {
    pub(super) continuation_calls: u64,
    pub(super) evidence_on_page: Box<[Option<u64>]>,
}

fn labelled_cases<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<HashMap<String, CaseFigures>, D::Error> {
    #[derive(Deserialize)]
    struct Case {
        name: String,
        #[serde(flatten)]
        figures: CaseFigures,
    }

    struct Labelled;

    impl<'de> Visitor<'de> for Labelled {
        type Value = HashMap<String, CaseFigures>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of cases")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut cases: A) -> Result<Self::Value, A::Error> {
            let mut labelled = HashMap::new();
            while let Some(Case { name, figures }) = cases.next_element()? {
                if !figures.evidence_on_page.is_empty() {
                    labelled.insert(name, figures);
                }
            }
            Ok(labelled)
        }
    }

    deserializer.deserialize_seq(Labelled)
}
