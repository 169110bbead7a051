//! Tables and figures, as reports show them.

use std::fmt::{self, Formatter};

use indicatif::HumanCount;

use crate::savings::Size;

/// Writes a blank line and a table, with the first column aligned left and the others right.
pub(crate) fn table<const N: usize>(
    f: &mut Formatter<'_>,
    headings: [String; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = [headings].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default()
    });
    for row in &rows {
        write!(f, "\n{:<1$}", row[0], widths[0])?;
        row.iter()
            .zip(widths)
            .skip(1)
            .try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
    }
    writeln!(f)
}

pub(crate) fn size(bytes: impl Into<i128>) -> String {
    Size(bytes.into()).to_string()
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}
