//! Takes pages apart as a client would.

use serde_json::Value;

use super::Reply;

/// The content of a text page.
#[track_caller]
pub(crate) fn content(page: &str) -> &str {
    split(page).0
}

/// The last line of a text page.
#[track_caller]
pub(crate) fn notice(page: &str) -> &str {
    split(page).1
}

#[track_caller]
fn split(page: &str) -> (&str, &str) {
    let (content, notice) = page.rsplit_once('\n').unwrap_or(("", page));
    assert!(notice.starts_with("[weir:") && notice.len() <= 400, "no notice: {notice:?}");
    (content, notice)
}

/// Text pages without their notices.
pub(crate) fn joined(pages: &[Reply]) -> String {
    pages.iter().map(|page| content(page.text())).collect()
}

/// The items of an array that ends in a notice.
#[track_caller]
pub(crate) fn items(page: &Value) -> Vec<Value> {
    let (notice, items) = page.as_array().unwrap().split_last().unwrap();
    assert_eq!(notice["_weir"]["shown"], items.len());
    items.to_vec()
}

/// The first token in `text`.
#[track_caller]
pub(crate) fn token(text: &str) -> &str {
    let Some(start) = text.find("w1_") else { panic!("no token in {text:?}") };
    text[start..]
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-')
        .next()
        .unwrap()
}
