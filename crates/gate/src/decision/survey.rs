//! Measures a text, and says whether it has to be cut.

use weir_cut::{Layout, LayoutOptions};
use weir_events::Reason;
use weir_policy::Terms;

use super::{DecodedResult, Truncation};
use crate::call::Admission;
use crate::result::Packaging;

pub(super) struct Survey {
    pub(super) layout: Layout,
    /// The items that count against the cap.
    pub(super) items: Option<u64>,
    /// The bytes of a stream that have gone out.
    pub(super) sent: Option<usize>,
    is_protocol_error: bool,
}

impl Survey {
    pub(super) fn of(terms: &Terms<'_>, result: &DecodedResult<'_>, text: &[u8]) -> Self {
        let (sent, copy, is_protocol_error) = match &result.meta.packaging {
            Packaging::Body => (None, None, false),
            Packaging::Stream { sent, .. } => (Some(*sent), None, false),
            Packaging::Parts { small_copy, is_protocol_error, .. } => {
                (None, small_copy.as_deref(), *is_protocol_error)
            }
        };
        let options = LayoutOptions {
            as_text: terms.view.reads_as_text() || sent.is_some(),
            items_at: terms.items_at,
            page_bytes: usize::try_from(terms.initial.bytes).unwrap_or(usize::MAX),
            paginated: result.meta.paginated,
        };
        let layout = Layout::survey(text, &options);
        let copied = copy.and_then(|copy| Layout::survey(copy, &options).items());
        let items = layout.items().max(copied).filter(|_| !is_protocol_error);
        Self { layout, items: items.map(|items| items as u64), sent, is_protocol_error }
    }

    /// Why the result becomes a page, if its turn leaves it `share` bytes.
    pub(super) fn reason_to_cut(
        &self,
        terms: &Terms<'_>,
        call: &Admission,
        result: &DecodedResult<'_>,
        share: u64,
    ) -> Option<Reason> {
        let (cap, size) = (terms.initial, result.readable_bytes());
        Some(match result.truncation {
            Some(Truncation::Limit) => Reason::OverResultLimit,
            _ if self.items.is_some_and(|items| items > cap.items) => Reason::OverItems,
            Some(_) => Reason::OverBytes,
            None if size > cap.bytes => Reason::OverBytes,
            None if size > share => Reason::OverTurn,
            None if !result.keeps_media(terms) => Reason::OverMedia,
            None if call.clamp.is_some() && !self.is_protocol_error => Reason::Lowered,
            None => return None,
        })
    }
}
