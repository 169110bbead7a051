//! What a call of a tool costs.

use serde::Deserialize;
use weir_policy::ToolPattern;
use weir_settings::Name;

use super::GateConfig;
use super::models::Price;
use crate::call::Call;

/// One entry of the config's `tool_costs`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCost {
    tool: ToolPattern,
    route: Option<Name>,
    usd: Price,
}

impl GateConfig {
    /// The price in the first entry of `tool_costs` that covers `call`.
    pub fn price(&self, call: &Call) -> Option<f64> {
        let covers = |cost: &&ToolCost| {
            cost.route.as_ref().is_none_or(|route| route.0 == call.route)
                && cost.tool.matches(call.tool())
        };
        self.tool_costs.iter().find(covers).map(|cost| cost.usd.0)
    }
}
