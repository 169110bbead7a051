//! What a call of a tool costs.

use serde::Deserialize;
use weir_policy::ToolPattern;
use weir_policy::document::Name;

use crate::admission::Call;
use crate::models::Price;

/// One entry of the config's `tool_costs`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCost {
    tool: ToolPattern,
    route: Option<Name>,
    usd: Price,
}

/// The price in the first entry that covers `call`.
pub(crate) fn price(costs: &[ToolCost], call: &Call) -> Option<f64> {
    let covers = |cost: &&ToolCost| {
        cost.route.as_ref().is_none_or(|route| route.0 == call.route)
            && cost.tool.matches(call.tool())
    };
    costs.iter().find(covers).map(|cost| cost.usd.0)
}
