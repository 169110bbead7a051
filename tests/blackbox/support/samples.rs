//! Results for tools to return.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

/// Text that no view mistakes for a log, at about 60 bytes a line.
pub(crate) fn prose(lines: usize) -> String {
    prose_lines(1..=lines)
}

pub(crate) fn prose_lines(range: RangeInclusive<usize>) -> String {
    lines(range, |n| format!("The river rose past the café on day {n}, and then it fell."))
}

/// A build's output, with colour codes and carriage returns.
pub(crate) fn log(count: usize) -> String {
    lines(1..=count, |n| {
        format!("2030-01-01T00:{:02}:{:02}Z \x1b[32mCompiling\x1b[0m unit-{n} ✓\r", n / 60, n % 60)
    })
}

pub(crate) fn rows(count: usize) -> Vec<Value> {
    (0..count).map(|id| json!({"id": id, "title": format!("Row {id}")})).collect()
}

/// [`rows`] as a JSON array.
pub(crate) fn array(count: usize) -> String {
    Value::from(rows(count)).to_string()
}

fn lines(range: RangeInclusive<usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|n| line(n) + "\n").collect()
}
