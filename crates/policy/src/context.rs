//! The `context` section: when a context counts as full, and how caps shrink as it fills.

use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::{Diagnostic, Place};

/// Thresholds of context pressure, in rising order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Context {
    /// The part of a window that a runtime keeps for compaction. It is below 100.
    pub reserve_percent: f64,
    /// The first threshold.
    pub warning: Step,
    /// The second.
    pub high: Step,
    /// The third.
    pub critical: Step,
}

/// One threshold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The percentage of the window from which it applies.
    pub at: f64,
    /// What it multiplies the caps of new results by: above 0, and at most 1.
    pub scale: f64,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            reserve_percent: 16.5,
            warning: Step { at: 40.0, scale: 0.75 },
            high: Step { at: 65.0, scale: 0.5 },
            critical: Step { at: 80.0, scale: 0.25 },
        }
    }
}

/// Shrinks the caps of new results as an agent's context fills.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Context")]
pub(crate) struct Written {
    /// The percentage of a window that a runtime keeps for compaction.
    reserve_percent: Option<f64>,
    warning: Option<WrittenStep>,
    high: Option<WrittenStep>,
    critical: Option<WrittenStep>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Step")]
struct WrittenStep {
    /// The percentage of the window from which the level applies.
    at: Option<f64>,
    /// What the level multiplies caps by.
    scale: Option<f64>,
}

impl Written {
    pub(crate) fn compile(self, place: Place<'_>) -> Result<Context, Diagnostic> {
        let defaults = Context::default();
        let reserve_percent = self.reserve_percent.unwrap_or(defaults.reserve_percent);
        if !(0.0..100.0).contains(&reserve_percent) {
            return Err(place
                .key("reserve_percent")
                .error("this leaves no window; write a percentage from 0 to below 100"));
        }
        let mut floor = 0.0;
        let mut step = |name, written: Option<WrittenStep>, default: Step| {
            let written = written.unwrap_or_default();
            let step = Step {
                at: written.at.unwrap_or(default.at),
                scale: written.scale.unwrap_or(default.scale),
            };
            if step.at <= floor || step.at > 100.0 {
                let message = format!(
                    "`{name}` starts at {}; write a percentage above {floor} and at most 100",
                    step.at
                );
                return Err(place.key(name).key("at").error(message));
            }
            if step.scale <= 0.0 || step.scale > 1.0 {
                return Err(place
                    .key(name)
                    .key("scale")
                    .error("a scale shrinks a cap; write a number above 0 and at most 1"));
            }
            floor = step.at;
            Ok(step)
        };
        Ok(Context {
            reserve_percent,
            warning: step("warning", self.warning, defaults.warning)?,
            high: step("high", self.high, defaults.high)?,
            critical: step("critical", self.critical, defaults.critical)?,
        })
    }
}
