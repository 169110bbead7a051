//! What a column holds, in bounded memory: a range, the commonest values and the empty cells.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use rustc_hash::FxHashMap;

use super::row::Cell;

/// The most different values that are counted, and the longest.
const MAX_VALUES: usize = 100;
const MAX_VALUE_BYTES: usize = 80;

/// The values that a summary names, and the most that it lists in full.
const COMMONEST: usize = 3;
const MAX_LISTED: usize = 8;

/// The rows that are remembered for each value.
const MAX_RARE_ROWS: usize = 5;

/// Takes the cells of a column. It displays as a summary such as `0.5 to 99, 3 empty`.
/// `R` is how the caller refers to a row.
#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnStats<R = usize> {
    cells: usize,
    empty: Occurrences<R>,
    numbers: Extremes<f64, R>,
    dates: Extremes<(), R>,
    values: FxHashMap<Box<str>, Occurrences<R>>,
    /// Some values are not in `values`. The counts of those that are stay exact.
    has_more_values: bool,
    /// The column began with many different numbers or dates, so `values` is no longer kept.
    is_range_only: bool,
}

#[derive(Clone, Debug, Default)]
struct Occurrences<R> {
    count: usize,
    first_rows: Vec<R>,
}

impl<R> Occurrences<R> {
    /// All of the rows if they are few, and otherwise the first.
    fn examples(&self) -> &[R] {
        &self.first_rows[..if self.count > MAX_RARE_ROWS { 1 } else { self.count }]
    }

    fn add(&mut self, row: R) {
        self.count += 1;
        if self.count <= MAX_RARE_ROWS {
            self.first_rows.push(row);
        }
    }
}

/// The least and the greatest value by their keys and then their texts, each with its row.
#[derive(Clone, Debug, Default)]
struct Extremes<K, R> {
    count: usize,
    ends: [(K, String, R); 2],
}

impl<K: Copy + PartialOrd, R: Copy> Extremes<K, R> {
    fn add(&mut self, key: K, text: &str, row: R) {
        let orders = [std::cmp::Ordering::Less, std::cmp::Ordering::Greater];
        for (end, order) in self.ends.iter_mut().zip(orders) {
            if self.count == 0 || (key, text).partial_cmp(&(end.0, &end.1)) == Some(order) {
                (end.0, end.2) = (key, row);
                text.clone_into(&mut end.1);
            }
        }
        self.count += 1;
    }
}

impl<R: Copy + Default + Ord> ColumnStats<R> {
    pub(crate) fn add(&mut self, cell: Cell<'_>, row: R) {
        self.cells += 1;
        let text = cell.text();
        match cell {
            Cell::Null | Cell::Text("") => return self.empty.add(row),
            _ if text.len() > MAX_VALUE_BYTES => return self.has_more_values = true,
            Cell::Number(_) => self.numbers.add(value_of(text), text, row),
            Cell::Text(_) if is_iso_date(text) => self.dates.add((), text, row),
            _ => {}
        }
        let is_full = self.values.len() == MAX_VALUES;
        self.is_range_only |=
            is_full && self.has_more_values && self.ranged() == self.cells - self.empty.count;
        if self.is_range_only {
            return;
        }
        match self.values.get_mut(text) {
            Some(occurrences) => occurrences.add(row),
            None if is_full => self.has_more_values = true,
            None => self.values.entry(text.into()).or_default().add(row),
        }
    }

    /// The first rows of each value that is rare where others are common, with that value's count.
    pub(crate) fn rare_rows(&self) -> Vec<(R, usize)> {
        let repeats = !self.has_more_values && self.values.len() * 8 <= self.cells;
        let values = self.values.values().filter(|_| repeats).chain([&self.empty]);
        let mean = self.cells / if repeats { self.values.len().max(5) } else { 10 };
        let rare = values.filter(|it| it.count * 4 <= mean);
        let mut rows: Vec<_> =
            rare.flat_map(|it| it.examples().iter().map(|&row| (row, it.count))).collect();
        rows.sort_unstable();
        rows
    }

    /// The rows of the least and the greatest number.
    pub(crate) fn extreme_rows(&self) -> impl Iterator<Item = R> {
        self.numbers.ends.iter().filter(|_| self.numbers.count > 0).map(|end| end.2)
    }

    fn ranged(&self) -> usize {
        self.numbers.count.max(self.dates.count)
    }
}

impl<R: Copy + Default + Ord> Display for ColumnStats<R> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut values: Vec<_> =
            self.values.iter().map(|(text, it)| (Reverse(it.count), &**text)).collect();
        values.sort_unstable();
        let filled = self.cells - self.empty.count;
        let counted = |(Reverse(count), text): &(Reverse<usize>, &str)| format!("{text} ×{count}");
        let mut parts = Vec::new();
        if !self.has_more_values && values.len() <= MAX_LISTED && values.len() * 2 <= filled {
            parts.extend(values.iter().map(counted));
        } else if self.ranged() * 2 > filled {
            let (least, greatest) = if self.numbers.count >= self.dates.count {
                (&self.numbers.ends[0].1, &self.numbers.ends[1].1)
            } else {
                (&self.dates.ends[0].1, &self.dates.ends[1].1)
            };
            parts.push(format!("{least} to {greatest}"));
            let others = filled - self.ranged();
            parts.extend((others > 0).then(|| format!("{others} other")));
        } else if filled > 0 {
            parts.push(match values.len() {
                MAX_VALUES if self.has_more_values => format!("over {MAX_VALUES} values"),
                _ if self.has_more_values => "text".to_owned(),
                different => format!("{different} different"),
            });
            let least = if self.has_more_values { filled / 20 } else { 0 }.max(1);
            let listed = if self.is_range_only { 0 } else { COMMONEST };
            parts.extend(values.iter().take(listed).filter(|it| it.0.0 > least).map(counted));
        }
        parts.extend((self.empty.count > 0).then(|| format!("{} empty", self.empty.count)));
        f.write_str(&parts.join(", "))
    }
}

/// Most numbers in tables are small and whole, and those are the quicker to parse.
fn value_of(number: &str) -> f64 {
    number.parse::<u32>().map_or_else(|_| number.parse().unwrap_or_default(), f64::from)
}

fn is_iso_date(text: &str) -> bool {
    matches!(
        text.as_bytes(),
        [
            b'1' | b'2',
            _,
            _,
            b'0'..=b'9',
            b'-' | b'/',
            b'0' | b'1',
            _,
            b'-' | b'/',
            b'0'..=b'3',
            _,
            ..
        ]
    )
}
