//! What Weir has cut, as its receipts tell it.

mod files;
mod receipt;
mod running;
mod stats;
mod tally;

use std::fmt;

pub(crate) use self::files::open_all;
pub(crate) use self::running::net_saved_bytes;
pub(crate) use self::stats::{Cut, ExtractionTotals, Stats, Totals};
pub(crate) use self::tally::{Scope, Tally};

/// A number of bytes, rounded for a reader: `812 B`, `9.6 kB` or `-240 MB`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Size(pub(crate) i128);

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[expect(clippy::cast_precision_loss, reason = "three digits are shown")]
        let mut number = self.0 as f64;
        let mut unit = "B";
        for larger in ["kB", "MB", "GB", "TB"] {
            if number.abs() >= 999.5 {
                (number, unit) = (number / 1000.0, larger);
            }
        }
        let decimals = usize::from(unit != "B" && number.abs() < 99.95);
        write!(f, "{number:.decimals$} {unit}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_has_at_most_three_digits() {
        let sizes = [0, 999, 1000, 99_949, 99_951, 999_499, 999_500, -2_440_000];
        assert_eq!(
            sizes.map(|bytes| Size(bytes).to_string()),
            ["0 B", "999 B", "1.0 kB", "99.9 kB", "100 kB", "999 kB", "1.0 MB", "-2.4 MB"]
        );
    }
}
