//! Shares and sizes, as a report works them out and writes them.

/// The mean of cases' shares. Each case weighs the same, however many entries it expects.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mean {
    sum: f64,
    count: usize,
}

impl Mean {
    /// A case that expects nothing does not count.
    pub(crate) fn add(&mut self, found: usize, expected: usize) {
        if expected > 0 {
            self.sum += ratio(found as u64, expected as u64);
            self.count += 1;
        }
    }

    pub(crate) fn count(self) -> usize {
        self.count
    }

    #[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
    pub(crate) fn value(self) -> Option<f64> {
        (self.count > 0).then(|| rounded(self.sum / self.count as f64))
    }
}

#[expect(clippy::cast_precision_loss, reason = "counts are far below 2^53")]
pub(crate) fn ratio(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A count of tokens, such as `950`, `12.3k` or `4.5M`.
pub(crate) fn tokens(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        1000..1_000_000 => format!("{:.1}k", ratio(count, 1000)),
        _ => format!("{:.1}M", ratio(count, 1_000_000)),
    }
}

#[expect(clippy::cast_precision_loss, reason = "one decimal is shown")]
pub(crate) fn size(bytes: i64) -> String {
    match bytes.unsigned_abs() {
        ..1024 => format!("{bytes} B"),
        1024..0x10_0000 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MiB", bytes as f64 / 1024.0 / 1024.0),
    }
}

pub(crate) fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}
