//! Asks a query, and reads every page of its answer.

use serde_json::Value;
use weir_cut::{BadQuery, Cutter, Query};
use weir_policy::Cap;

use crate::reader::{Reader, Seen};

/// Reads `search=a&lines=1-2`, with no escapes.
pub(crate) fn query(written: &str) -> Query {
    let parts = written.split('&').map(|part| part.split_once('=').unwrap());
    serde_json::from_value(parts.collect()).unwrap()
}

pub(crate) fn ask_as(reader: &Reader, source: &str, query: &Query) -> Result<Vec<Seen>, BadQuery> {
    let layout = reader.survey(source, None);
    let (bytes, items) = reader.budgets[0];
    Cutter::new(source.as_bytes(), &layout, Cap { bytes: bytes as u64, items: items as u64 })
        .answer(query)?;
    Ok(reader.read(source, &layout, |cutter| cutter.answer(query).unwrap()))
}

pub(crate) fn ask(source: &str, written: &str) -> Vec<Seen> {
    ask_as(&Reader::new(2048, 10), source, &query(written)).unwrap()
}

pub(crate) fn refusal(source: &str, written: &str) -> String {
    ask_as(&Reader::new(2048, 10), source, &query(written)).unwrap_err().to_string()
}

/// The content of all the text pages.
pub(crate) fn lines(source: &str, written: &str) -> String {
    ask(source, written).iter().map(|page| page.text().0).collect()
}

/// The content of each JSON page.
pub(crate) fn values(source: &str, written: &str) -> Vec<Value> {
    let content = |page: &Seen| serde_json::from_str(&page.json("_weir").0.spell("")).unwrap();
    ask(source, written).iter().map(content).collect()
}

pub(crate) fn numbered(count: usize) -> String {
    (1..=count).map(|number| format!("line {number}")).collect::<Vec<_>>().join("\n")
}
