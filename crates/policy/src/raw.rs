//! A policy as it is written. The doc comments here are the JSON Schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::{ByteSize, Name};

use crate::extraction::RawExtraction;
use crate::keyword::{Kind, Unshapable};
use crate::scalar::{AtLeast, ByteCap, IsoDate, Pointer, Version};
use crate::selector::ToolPattern;
use crate::{Breaker, Calls, Delegation, Dimension, Mode, ViewName, context};

/// Budgets for the results of an agent's tools.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Weir policy", extend("anyOf" = [{"required": ["default"]}, {"required": ["default_budget"]}]))]
pub(crate) struct Policy {
    /// Identifies the format.
    #[serde(rename = "kind")]
    _kind: Kind,
    /// The policy's semantic version. Its major is the format's, and must be 1.
    pub(crate) version: Version,
    /// Names the policy in receipts and metrics.
    pub(crate) name: Name,
    /// `off` counts results, `observe` also records decisions, and `enforce` applies them.
    pub(crate) mode: Mode,
    /// The budget of a tool that has no rule.
    pub(crate) default: Option<Budget>,
    /// Another spelling of `default.initial`.
    pub(crate) default_budget: Option<Initial>,
    /// Budgets for particular tools. An exact name beats a glob, and then the first match wins.
    pub(crate) rules: Option<Vec<Rule>>,
    /// Arguments that may be lowered before a tool runs.
    pub(crate) contracts: Option<Vec<Contract>>,
    /// Tools whose results are never cut.
    pub(crate) exemptions: Option<Vec<Exemption>>,
    /// The largest result that an exemption lets through.
    pub(crate) ceiling: Option<Limit>,
    /// The most images, audio and other binary content in one result.
    pub(crate) media: Option<Limit>,
    /// A cap on all new results of one provider request together, shared fairly.
    pub(crate) turn: Option<Turn>,
    /// Shrinks caps as a session's context fills. Even an empty section turns that on.
    #[serde(default, deserialize_with = "present")]
    pub(crate) context: Option<context::RawContext>,
    /// Limits on sub-agents.
    #[serde(default, deserialize_with = "present")]
    pub(crate) delegation: Option<Delegation>,
    /// A budget of tool calls for each session.
    #[serde(default, deserialize_with = "present")]
    pub(crate) calls: Option<Calls>,
    /// Stops an agent that repeats a call.
    #[serde(default, deserialize_with = "present")]
    pub(crate) breaker: Option<Breaker>,
    /// Offers the query `ask`, which a model answers from the stored result.
    #[serde(default, deserialize_with = "required")]
    pub(crate) extraction: Option<RawExtraction>,
    /// With `extraction`, also asks the model about a text of no known shape, if its call has hints.
    pub(crate) on_unshapable_response: Option<Unshapable>,
}

/// Reads an empty section as present, with every default.
fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Option::deserialize(deserializer).map(|section| Some(section.unwrap_or_default()))
}

/// Refuses an empty section, for one that has a key with no default.
fn required<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Budget {
    pub(crate) initial: Option<Initial>,
    pub(crate) continuation: Option<Continuation>,
    /// What the first page shows, unless a rule says otherwise.
    pub(crate) view: Option<ViewName>,
}

/// The cap on each page, the first included.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Initial {
    /// Decoded bytes, the notice included.
    pub(crate) bytes: Option<ByteCap>,
    /// Elements of a JSON result's main array, or lines of JSON Lines.
    pub(crate) items: Option<AtLeast<1>>,
}

/// The total for all later pages of one result. Zero allows no continuation.
#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Continuation {
    pub(crate) bytes: Option<ByteSize>,
    pub(crate) items: Option<AtLeast<0>>,
    pub(crate) pages: Option<AtLeast<0>>,
}

/// A budget for some tools. Values that a rule leaves out come from the default.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    /// A tool's name, or a glob.
    pub(crate) tool: ToolPattern,
    /// Restricts the rule to the route with this name.
    pub(crate) route: Option<Name>,
    pub(crate) initial: Option<Initial>,
    pub(crate) continuation: Option<Continuation>,
    /// What the first page shows. `head`, `tail` and `evidence` treat JSON as text.
    pub(crate) view: Option<ViewName>,
    /// A JSON pointer to the main part of the result.
    pub(crate) items_at: Option<Pointer>,
    /// `false` keeps these tools' results from the model of `extraction`, whatever other rules match.
    pub(crate) extraction: Option<bool>,
}

/// Lets Weir lower an integer argument of one tool.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Contract {
    /// The tool's exact name.
    pub(crate) tool: ToolPattern,
    /// Restricts the contract to the route with this name.
    pub(crate) route: Option<Name>,
    /// A JSON pointer to the argument. On an `http` route it may also name a query parameter.
    pub(crate) argument: Pointer,
    /// What the argument counts.
    pub(crate) dimension: Dimension,
    /// The smallest value that the tool accepts. This only bounds `maximum`: no value is ever raised.
    pub(crate) minimum: Option<AtLeast<0>>,
    /// What a larger value is lowered to.
    pub(crate) maximum: AtLeast<0>,
    /// Nothing is lowered unless this is true.
    pub(crate) safe_to_reduce: Option<bool>,
}

/// Lets a tool's results through whole, up to the ceiling, until a date.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Exemption {
    /// A tool's name, or a glob.
    pub(crate) tool: ToolPattern,
    /// Restricts the exemption to the route with this name.
    pub(crate) route: Option<Name>,
    /// Why a cut result would not do.
    pub(crate) reason: String,
    /// Who is responsible for the exemption.
    pub(crate) owner: Name,
    /// The last day on which the exemption applies, in UTC.
    pub(crate) expires: IsoDate,
    /// Restricts the exemption to the session with this id.
    pub(crate) session: Option<Name>,
    /// Ends the exemption after this many calls.
    pub(crate) calls: Option<AtLeast<1>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limit {
    pub(crate) bytes: Option<ByteCap>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Turn {
    pub(crate) bytes: ByteCap,
}
