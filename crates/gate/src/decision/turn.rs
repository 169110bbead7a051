//! Shares `turn.bytes` among the new results of one request.

use weir_policy::Terms;

use super::{Body, DecodedResult, Survey};
use crate::call::Admission;
use crate::result::Recipient;

/// The bytes of the shortest notice that has a token. No result is held to less.
const SMALLEST_SHARE: u64 = 59;

/// The most that a result takes of its turn's budget. That may be more than its cap, for a page that
/// Weir issued, or more than its size, since a page has a notice.
pub fn demand(terms: &Terms<'_>, call: &Admission, result: &DecodedResult<'_>) -> u64 {
    let (size, cap) = (result.readable_bytes(), terms.initial.bytes);
    let is_cut =
        |text| Survey::of(terms, result, text).reason_to_cut(terms, call, result, cap).is_some();
    match result.body {
        _ if call.exempt || result.meta.recipient == Recipient::Script => 0,
        Body::Media(_) => 0,
        Body::Text(_) if result.is_issued_page(terms) => size,
        Body::Text(text) if size > cap || is_cut(text) => cap,
        Body::Text(_) => size,
    }
}

/// The most bytes that each result may have, or `None` if their `sizes` fit in `budget` together. A
/// result that needs less than an equal share leaves the rest to the others.
pub fn fair_share(mut sizes: Vec<u64>, mut budget: u64) -> Option<u64> {
    sizes.sort_unstable();
    for (index, &size) in sizes.iter().enumerate() {
        let share = budget / (sizes.len() - index) as u64;
        if size > share {
            return Some(share.max(SMALLEST_SHARE));
        }
        budget -= size;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::token::Token;

    #[test]
    fn small_results_leave_their_room_to_large_ones() {
        assert_eq!(fair_share(vec![], 1000), None);
        assert_eq!(fair_share(vec![900, 100], 1000), None);
        assert_eq!(fair_share(vec![901, 100], 1000), Some(900));
        assert_eq!(fair_share(vec![5000, 100, 700, 100], 1000), Some(400));
    }

    #[test]
    fn every_result_keeps_room_for_its_token() {
        let shortest = format!("[weir: {}]", Token::BLANK);
        assert_eq!(fair_share(vec![4000; 500], 1024), Some(shortest.len() as u64));
    }
}
