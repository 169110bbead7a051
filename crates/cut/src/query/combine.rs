//! Which parts of a query go together, whatever the result.

use super::{BadQuery, Query};

const LONGEST_PART: usize = 4096;

/// Parts that combine with only a few others besides `select`, each with an example of its own.
const EXCLUSIVE: &[(&str, &[&str], &str)] = &[
    ("sql", &[], "sql=SELECT count(*) FROM lines"),
    ("outline", &[], "outline=true"),
    ("about", &[], "about=why it failed"),
    ("ask", &[], "ask=What went wrong?"),
    ("bytes", &["search", "context"], "bytes=0-999"),
    ("context", &["search", "lines", "bytes"], "search=error&context=5"),
];

pub(super) fn check(query: &Query) -> Result<(), BadQuery> {
    if let Some((name, _)) = query.parts().find(|(_, value)| value.len() > LONGEST_PART) {
        return Err(BadQuery::unreadable(format!("{name} is longer than {LONGEST_PART} bytes")));
    }
    let names = || query.parts().map(|(name, _)| name).filter(|&name| name != "select");
    for &(name, allowed, example) in EXCLUSIVE.iter().filter(|it| names().any(|name| name == it.0))
    {
        let problem = match names().find(|other| *other != name && !allowed.contains(other)) {
            Some(other) => format!("{name} does not combine with {other}"),
            None if name == "context" && query.search.is_none() => "context needs a search".into(),
            None if query.about.as_ref().is_some_and(|words| words.trim().is_empty()) => {
                "about takes the words to look for".into()
            }
            None if query.ask.as_ref().is_some_and(|question| question.trim().is_empty()) => {
                "ask takes a question".into()
            }
            None => continue,
        };
        return Err(BadQuery::new(problem, selecting(query) + example));
    }
    Ok(())
}

/// The start of an example that keeps the query's `select`.
pub(super) fn selecting(query: &Query) -> String {
    query.select.as_ref().map(|path| format!("select={path}&")).unwrap_or_default()
}
