//! Ranges of lines and items, as a query writes them.

use crate::layout::Part;

/// An inclusive range among `count` things that are numbered from `base`. `A` alone is one thing,
/// `A-` runs to the end, and so does an end that lies past it.
pub(super) fn range(
    written: &str,
    name: &str,
    base: usize,
    count: usize,
) -> Result<(usize, usize), String> {
    let number = |text: &str| {
        let digits = text.trim();
        let valid = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        valid.then(|| digits.parse().unwrap_or(usize::MAX))
    };
    let bounds = match written.split_once('-') {
        Some((first, last)) if last.trim().is_empty() => number(first).zip(Some(usize::MAX)),
        Some((first, last)) => number(first).zip(number(last)),
        None => number(written).map(|only| (only, only)),
    };
    match bounds.filter(|&(first, last)| base <= first && first <= last) {
        None => {
            Err(format!("{name} takes a range A-B, counted from {base}, with A no larger than B"))
        }
        Some((first, _)) if first - base >= count => Err(format!("There are only {count} {name}")),
        Some((first, last)) => Ok((first, last.min(base + count - 1))),
    }
}

pub(super) fn lines_example(part: &Part) -> String {
    format!("lines=1-{}", part.lines.clamp(1, 50))
}
