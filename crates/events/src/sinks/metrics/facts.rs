//! What the metrics need to know of an event, whether it has just happened or is read from a receipt.

use std::borrow::Cow;

use serde::Deserialize;
use weir_session::Action;
use weir_wire::provider::Usage;

use crate::decision::Decision;
use crate::event::{Amount, Event, ModelUsage, Seam};

/// The names of variants and fields are those of the receipts.
#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Facts<'a> {
    Result(ResultFacts<'a>),
    Continuation {
        tool: Option<Cow<'a, str>>,
        outcome: Cow<'a, str>,
        delivered: Option<Amount>,
    },
    Extraction(ExtractionFacts<'a>),
    Agent {
        action: Cow<'a, str>,
        /// Why the agent was refused, if it was.
        code: Option<Cow<'a, str>>,
    },
    #[serde(deserialize_with = "reported_usage")]
    Usage(Cow<'a, [ModelUsage]>),
    Outcome {
        success: bool,
    },
    Policy {
        outcome: Cow<'a, str>,
    },
    #[serde(other)]
    Uncounted,
}

#[derive(Debug, Deserialize)]
pub(crate) struct ResultFacts<'a> {
    pub(super) seam: Seam,
    pub(super) tool: Cow<'a, str>,
    pub(super) decision: Decision,
    pub(super) requested: Option<Amount>,
    pub(super) cap: Option<Amount>,
    pub(super) effective: Option<Amount>,
    pub(super) delivered: Option<Amount>,
    #[serde(default)]
    pub(super) uninspected: bool,
    #[serde(default)]
    pub(super) out_of_reach: bool,
    pub(super) cost_usd: Option<f64>,
    pub(super) upstream_ms: f64,
    pub(super) overhead_ms: f64,
}

#[derive(Debug, Deserialize)]
pub(crate) struct ExtractionFacts<'a> {
    pub(super) tool: Cow<'a, str>,
    pub(super) model: Cow<'a, str>,
    pub(super) outcome: Cow<'a, str>,
    pub(super) tokens: Usage,
    pub(super) cost_usd: Option<f64>,
    pub(super) duration_ms: f64,
    pub(super) dropped_citations: u64,
}

impl<'a> From<&'a Event> for Facts<'a> {
    fn from(event: &'a Event) -> Self {
        match event {
            Event::Start | Event::Level(_) | Event::Mode(_) => Self::Uncounted,
            Event::Result(event) => Self::Result(ResultFacts {
                seam: event.seam,
                tool: Cow::from(&event.tool),
                decision: event.outcome.decision,
                requested: event.outcome.requested,
                cap: event.outcome.cap,
                effective: event.outcome.effective,
                delivered: event.outcome.delivered,
                uninspected: event.uninspected,
                out_of_reach: event.outcome.out_of_reach,
                cost_usd: event.cost_usd,
                upstream_ms: event.upstream_ms,
                overhead_ms: event.overhead_ms,
            }),
            Event::Continuation(event) => Self::Continuation {
                tool: event.tool.as_ref().map(Cow::from),
                outcome: event.outcome.into(),
                delivered: event.delivered,
            },
            Event::Extraction(event) => Self::Extraction(ExtractionFacts {
                tool: Cow::from(&event.origin.tool),
                model: Cow::from(&event.model),
                outcome: event.outcome.into(),
                tokens: event.tokens,
                cost_usd: event.cost_usd,
                duration_ms: event.duration_ms,
                dropped_citations: event.dropped_citations,
            }),
            Event::Agent(agent) => Self::Agent {
                action: agent.event.action.name().into(),
                code: match agent.event.action {
                    Action::Refused { code } => Some(code.into()),
                    _ => None,
                },
            },
            Event::Usage(event) => Self::Usage(Cow::from(&event.by_model)),
            Event::Outcome(event) => Self::Outcome { success: event.success },
            Event::Policy(event) => Self::Policy { outcome: event.outcome.into() },
        }
    }
}

/// The provider's own figures in a `usage` receipt, which lists them apart only for several models.
fn reported_usage<'de, 'a, D: serde::Deserializer<'de>>(
    receipt: D,
) -> Result<Cow<'a, [ModelUsage]>, D::Error> {
    #[derive(Deserialize)]
    struct Turn {
        #[serde(flatten)]
        whole: ModelUsage,
        estimated: bool,
        by_model: Option<Vec<ModelUsage>>,
    }
    let Turn { whole, estimated, by_model } = Turn::deserialize(receipt)?;
    Ok(by_model.unwrap_or_else(|| if estimated { Vec::new() } else { vec![whole] }).into())
}
