//! Lists the names of many failures in few bytes.

use crate::views::overview::page::OverviewPage;

/// The most bytes of one name in a list.
const NAME_BYTES: usize = 120;

/// A file, module or class with the separator after it, and a name within that.
pub(super) type Scoped<'a> = (&'a str, &'a str);

/// Writes `title` and as many of `names` as fit, above the line `number`.
pub(super) fn summarize_names(
    page: &mut OverviewPage<'_>,
    number: usize,
    title: &str,
    names: &[Scoped<'_>],
) {
    let mut count = names.len().min(page.left() / 2);
    while count > 0 {
        let more = match names.len() - count {
            0 => String::new(),
            more => format!(", and {more} more"),
        };
        if page.summarize(number, &format!("{title}: {}{more}", braced(&names[..count]))) {
            return;
        }
        count = count * 15 / 16;
    }
}

/// Joins names, and says once a scope that neighbours share: `cart::{sums, rounds}, tax::adds`.
pub(super) fn braced(names: &[Scoped<'_>]) -> String {
    let groups = names.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let list: Vec<_> = group.iter().map(|(_, name)| shortened(name, NAME_BYTES)).collect();
        match group {
            [(scope, _), _, ..] if !scope.is_empty() => format!("{scope}{{{}}}", list.join(", ")),
            _ => format!("{}{}", group[0].0, list.join(", ")),
        }
    });
    groups.collect::<Vec<_>>().join(", ")
}

pub(super) fn shortened(text: &str, bytes: usize) -> String {
    match text.floor_char_boundary(bytes) {
        end if end < text.len() => format!("{}…", &text[..end]),
        _ => text.to_owned(),
    }
}
