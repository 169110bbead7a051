//! The `context` section: when a context counts as full, and how caps shrink as it fills.

use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::{Diagnostic, Place};

/// Thresholds of context pressure, in rising order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    /// The percentage of a window that a runtime keeps for compaction. It is below 100.
    pub reserve_percent: f64,
    pub warning: Threshold,
    pub high: Threshold,
    pub critical: Threshold,
}

/// Where a level of pressure starts, and how much it shrinks caps.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    /// The percentage of the window from which the level applies.
    pub at: f64,
    /// The factor on the caps of new results: above 0, and at most 1.
    pub scale: f64,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            reserve_percent: 16.5,
            warning: Threshold { at: 40.0, scale: 0.75 },
            high: Threshold { at: 65.0, scale: 0.5 },
            critical: Threshold { at: 80.0, scale: 0.25 },
        }
    }
}

/// Shrinks the caps of new results as an agent's context fills.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Context")]
pub(crate) struct RawContext {
    /// The percentage of a window that a runtime keeps for compaction.
    reserve_percent: Option<f64>,
    warning: Option<RawThreshold>,
    high: Option<RawThreshold>,
    critical: Option<RawThreshold>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
struct RawThreshold {
    /// The percentage of the window from which the level applies.
    at: Option<f64>,
    /// The factor on caps at this level.
    scale: Option<f64>,
}

impl RawContext {
    pub(crate) fn compile(self, place: Place<'_>) -> Result<Context, Diagnostic> {
        let defaults = Context::default();
        let reserve_percent = self.reserve_percent.unwrap_or(defaults.reserve_percent);
        if !(0.0..100.0).contains(&reserve_percent) {
            let message = "this leaves no window; write a percentage from 0 to below 100";
            return Err(place.key("reserve_percent").error(message));
        }
        let mut previous = 0.0;
        let mut threshold = |name, raw: Option<RawThreshold>, default: Threshold| {
            let raw = raw.unwrap_or_default();
            let (at, scale) = (raw.at.unwrap_or(default.at), raw.scale.unwrap_or(default.scale));
            if at <= previous || at > 100.0 {
                let fix = format!("write a percentage above {previous} and at most 100");
                let message = format!("`{name}` starts at {at}; {fix}");
                return Err(place.key(name).key("at").error(message));
            }
            if scale <= 0.0 || scale > 1.0 {
                let message = "a scale shrinks a cap; write a number above 0 and at most 1";
                return Err(place.key(name).key("scale").error(message));
            }
            previous = at;
            Ok(Threshold { at, scale })
        };
        Ok(Context {
            reserve_percent,
            warning: threshold("warning", self.warning, defaults.warning)?,
            high: threshold("high", self.high, defaults.high)?,
            critical: threshold("critical", self.critical, defaults.critical)?,
        })
    }
}
