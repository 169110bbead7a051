//! How full a context is, and the caps and advice for each level.

use serde::{Deserialize, Serialize};
use weir_policy::{Cap, Context, MIN_CAP_BYTES};

/// How near an agent is to the end of its context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// No usage has been reported, or the model's window is not known.
    #[default]
    Unknown,
    /// Below every threshold.
    Ok,
    Warning,
    High,
    Critical,
}

impl Level {
    /// Every level, in rising order.
    pub const ALL: [Self; 5] = [Self::Unknown, Self::Ok, Self::Warning, Self::High, Self::Critical];

    /// The level's name in headers, receipts and labels.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Ok => "ok",
            Self::Warning => "warning",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }

    /// What the notice of a cut result advises.
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Unknown | Self::Ok => None,
            Self::Warning => Some("Context is filling: delegate large reads."),
            Self::High => Some("Context is high: finish this task first."),
            Self::Critical => Some("Context is critical: stop and pause."),
        }
    }

    /// The cap on a new result at this level.
    #[expect(
        clippy::cast_possible_truncation,
        clippy::cast_precision_loss,
        clippy::cast_sign_loss,
        reason = "caps are at most 2^53, and scales lie between 0 and 1"
    )]
    pub fn scale(self, cap: Cap, context: &Context) -> Cap {
        let scale = match self {
            Self::Unknown | Self::Ok => return cap,
            Self::Warning => context.warning.scale,
            Self::High => context.high.scale,
            Self::Critical => context.critical.scale,
        };
        // The nudge keeps 100 × 0.29 from rounding down to 28.
        let scaled = |count: u64| (count as f64).mul_add(scale, 1e-9) as u64;
        Cap { bytes: scaled(cap.bytes).max(MIN_CAP_BYTES), items: scaled(cap.items).max(1) }
    }
}

/// How much of a context window is used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ContextUsage {
    /// The level, which follows from `used_percent`.
    pub level: Level,
    /// The percentage of the whole window.
    pub used_percent: Option<f64>,
    /// The percentage of the window without the reserve for compaction. It can exceed 100.
    pub usable_percent: Option<f64>,
    /// The input and output tokens of the latest turn.
    pub tokens: Option<u64>,
    pub window: Option<u64>,
}

impl ContextUsage {
    /// The usage of a `window` that holds `tokens`.
    #[expect(clippy::cast_precision_loss, reason = "a percentage needs few digits")]
    pub fn of(tokens: u64, window: Option<u64>, context: &Context) -> Self {
        let percent =
            window.filter(|&window| window > 0).map(|window| tokens as f64 * 100.0 / window as f64);
        Self {
            tokens: Some(tokens),
            window,
            ..percent.map(|used| Self::at(used, context)).unwrap_or_default()
        }
    }

    /// The usage of a window that is `used` percent full.
    pub fn at(used: f64, context: &Context) -> Self {
        let steps = [
            (context.critical, Level::Critical),
            (context.high, Level::High),
            (context.warning, Level::Warning),
        ];
        let level = steps
            .into_iter()
            .find(|(step, _)| used >= step.at)
            .map_or(Level::Ok, |(_, level)| level);
        let to_hundredths = |percent: f64| Some((percent * 100.0).round() / 100.0);
        let usable = used * 100.0 / (100.0 - context.reserve_percent);
        Self {
            level,
            used_percent: to_hundredths(used),
            usable_percent: to_hundredths(usable),
            tokens: None,
            window: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_starts_at_its_threshold_of_the_raw_percentage() {
        let level = |tokens| ContextUsage::of(tokens, Some(200_000), &Context::default()).level;
        let levels = [0, 79_999, 80_000, 129_999, 130_000, 160_000].map(level);
        assert_eq!(
            levels,
            [Level::Ok, Level::Ok, Level::Warning, Level::Warning, Level::High, Level::Critical]
        );
        let half = ContextUsage::of(100_000, Some(200_000), &Context::default());
        assert_eq!((half.used_percent, half.usable_percent), (Some(50.0), Some(59.88)));
        assert_eq!(
            ContextUsage::of(5, None, &Context::default()),
            ContextUsage { tokens: Some(5), ..ContextUsage::default() }
        );
    }

    #[test]
    fn a_scaled_cap_keeps_a_kibibyte_and_one_item() {
        let scale =
            |level: Level, bytes, items| level.scale(Cap { bytes, items }, &Context::default());
        assert_eq!(scale(Level::Warning, 16_384, 100), Cap { bytes: 12_288, items: 75 });
        assert_eq!(scale(Level::Critical, 2048, 3), Cap { bytes: 1024, items: 1 });
    }
}
