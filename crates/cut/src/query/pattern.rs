//! The pattern of a search.

use regex::bytes::{Regex, RegexBuilder};

use super::BadQuery;

/// The longest pattern, and the most memory that it may compile to.
const LONGEST: usize = 1024;
const LARGEST: usize = 2 * 1024 * 1024;

/// Checks the pattern of a query, and gives a regular expression that compiles.
pub(super) fn accept(written: &str) -> Result<String, BadQuery> {
    let bad = |problem: &str| BadQuery::new(problem, "search=error|warning");
    if written.is_empty() || written.len() > LONGEST {
        return Err(bad("search takes a pattern of 1 to 1024 bytes"));
    }
    match build(written) {
        Ok(_) => Ok(written.to_owned()),
        Err(regex::Error::Syntax(_)) => Ok(regex::escape(written)),
        Err(_) => Err(bad("This pattern repeats too much to be searched for")),
    }
}

/// Compiles an accepted pattern. One from a damaged store matches nothing.
pub(super) fn compile(accepted: &str) -> Regex {
    build(accepted).or_else(|_| build(r"[^\s\S]")).expect("the empty class compiles")
}

fn build(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).size_limit(LARGEST).multi_line(true).crlf(true).build()
}
