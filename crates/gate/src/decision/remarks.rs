//! What a first page's notice says of its call, besides what the page shows.

use weir_events::Change;
use weir_json::escape::escaped_len;
use weir_policy::Terms;
use weir_session::Level;

use super::DecodedResult;
use crate::call::Admission;

/// The sentences for the first page's notice.
pub(super) fn remarks(
    terms: &Terms<'_>,
    call: &Admission,
    result: &DecodedResult<'_>,
) -> Vec<String> {
    let changes = call.clamp.iter().flat_map(|it| it.changes.iter().chain(&it.proposed_changes));
    let lowered = changes.map(|Change { path, from, to, .. }| {
        let name = path.trim_start_matches('/');
        format!("Weir lowered {name} from {from} to {to}, so the tool may have more.")
    });
    let (media, limit) = (result.media_bytes(), terms.media);
    let withheld = (media > limit)
        .then(|| format!("Its media ({media} bytes) was withheld: the limit is {limit}."));
    let advice = call.level.and_then(Level::advice).map(str::to_owned);
    let from_seam = result.meta.remark.map(str::to_owned);
    from_seam.into_iter().chain(lowered).chain(withheld).chain(advice).collect()
}

/// The sentence that leads to a runtime's copy of the whole result, unless it would take over a
/// third of a page of `page_bytes`.
pub(super) fn saved_file_remark(result: &DecodedResult<'_>, page_bytes: u64) -> Option<String> {
    let sentence = format!("Full output: `{}`.", result.saved_in?);
    (escaped_len(&sentence) as u64 <= page_bytes / 3).then_some(sentence)
}
