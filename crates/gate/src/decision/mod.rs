//! The pure rules about one call. Nothing here reads a store, a clock or the mode.

mod hints;
mod lower;
mod plan;
mod remarks;
mod survey;
#[cfg(test)]
mod tests;
mod turn;

use std::cell::LazyCell;

use weir_cut::{Content, Cutter, Draft, Hints};
use weir_events::{Amount, Decision, Reason};
use weir_policy::{Cap, MIN_CAP_BYTES, Terms, ViewName};

pub use self::lower::lower;
pub use self::plan::{Action, PagePlan, Plan};
use self::remarks::{remarks, saved_file_remark};
use self::survey::Survey;
pub use self::turn::{demand, fair_share};
use crate::call::Admission;
use crate::extraction::AskTerms;
use crate::result::{Packaging, Recipient, ResultMeta};

/// A result that has been read and decoded.
#[derive(Clone, Copy, Debug)]
pub struct DecodedResult<'a> {
    pub body: Body<'a>,
    /// The bytes received, before any conversion to UTF-8.
    pub size: u64,
    pub truncation: Option<Truncation>,
    /// What the text lacks of the result, in sentences.
    pub losses: &'a [String],
    /// The file in which a runtime saved the whole of a result that it cut.
    pub saved_in: Option<&'a str>,
    /// The most bytes that the result may have, if it is a page that Weir issued earlier.
    pub issued_page_limit: Option<u64>,
    pub meta: &'a ResultMeta,
}

#[derive(Clone, Copy, Debug)]
pub enum Body<'a> {
    Text(&'a [u8]),
    /// Media of this kind.
    Media(&'a str),
}

/// Why less than the whole result was read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truncation {
    Limit,
    Disk,
    Time,
}

/// Decides what `enforce` does with a result, and cuts the first page if there is to be one.
///
/// `history` finds the hints in the result's conversation. It is called only if they are of use.
pub fn decide(
    terms: &Terms<'_>,
    call: &Admission,
    result: &DecodedResult<'_>,
    history: impl FnOnce() -> Hints,
) -> Plan {
    let (size, media) = (result.readable_bytes(), result.media_bytes());
    match result.body {
        _ if result.meta.recipient == Recipient::Script => {
            let (requested, cap) =
                (Amount::new(size, None), Amount::new(terms.initial.bytes, None));
            Plan { reason: Reason::ForScript, requested, cap, action: Action::Pass }
        }
        _ if call.exempt => {
            let size = if media > terms.ceiling.max(terms.media) { media } else { size };
            let reasons = [Reason::Exemption, Reason::OverCeiling];
            whole_or_nothing("result", size, terms.ceiling, result.truncation, reasons)
        }
        Body::Media(kind) => {
            let (noun, reasons) = (format!("{kind} result"), [Reason::Media, Reason::OverMedia]);
            whole_or_nothing(&noun, size, terms.media, result.truncation, reasons)
        }
        Body::Text(text) => decide_text(terms, call, result, text, history),
    }
}

/// The decision, if it is already certain from the `start` of a result, the bytes `seen` so far and
/// its declared `size`.
pub fn forecast(
    terms: &Terms<'_>,
    call: &Admission,
    start: &[u8],
    seen: u64,
    size: Option<u64>,
) -> Option<Decision> {
    let at_least = size.unwrap_or(seen);
    let (limit, within, over) = match Content::sniff(start, None) {
        _ if call.exempt => (terms.ceiling, Some(Reason::Exemption), Decision::Deny),
        _ if start.is_empty() => return None,
        Content::Media(_) => (terms.media, Some(Reason::Media), Decision::Deny),
        // A text within the byte cap may still have too many items.
        Content::Utf8 | Content::Encoded(_) => (terms.initial.bytes, None, Decision::Cut),
    };
    if at_least > limit { Some(over) } else { size.and(within).map(|why| decision(call, why)) }
}

/// The decision that `reason` stands for. A call whose arguments were lowered never counts as a pass.
pub fn decision(call: &Admission, reason: Reason) -> Decision {
    match reason.decision() {
        Decision::Pass if call.clamp.is_some() => Decision::Clamp,
        decision => decision,
    }
}

fn whole_or_nothing(
    noun: &str,
    size: u64,
    limit: u64,
    truncation: Option<Truncation>,
    [within, over]: [Reason; 2],
) -> Plan {
    let (requested, cap) = (Amount::new(size, None), Amount::new(limit, None));
    let why = match truncation {
        Some(_) => format!("it is over {size} bytes, and Weir stopped reading"),
        None if size > limit => format!("its {size} bytes are over the limit of {limit}"),
        None => return Plan { reason: within, requested, cap, action: Action::Pass },
    };
    let action = Action::withhold(format!(
        "[weir: This {noun} was withheld: {why}. It is only ever sent whole. \
         The tool did run; do not repeat the call, but ask for something smaller.]"
    ));
    Plan { reason: over, requested, cap, action }
}

fn decide_text(
    terms: &Terms<'_>,
    call: &Admission,
    result: &DecodedResult<'_>,
    text: &[u8],
    history: impl FnOnce() -> Hints,
) -> Plan {
    let (cap, meta, size) = (terms.initial, result.meta, result.readable_bytes());
    let survey = Survey::of(terms, result, text);
    let share = meta.share.unwrap_or(u64::MAX);
    let items = survey.items;
    let plan = |reason, action| Plan {
        reason,
        requested: Amount::new(size, items),
        cap: Amount::new(cap.bytes.min(share), Some(cap.items)),
        action,
    };

    if result.is_issued_page(terms) && size <= share {
        return plan(Reason::IssuedPage, Action::Pass);
    }
    let Some(reason) = survey.reason_to_cut(terms, call, result, share) else {
        return plan(Reason::WithinBudget, Action::Pass);
    };

    let (layout, keep_media) = (survey.layout, result.keeps_media(terms));
    let room = (cap.bytes - meta.shown).min(share);
    let room = room - meta.appended.min(room / 2).min(room.saturating_sub(MIN_CAP_BYTES));
    let saved_file_remark = saved_file_remark(result, room);
    // No page is cut to less than the smallest cap.
    let surplus = usize::try_from(room.saturating_sub(MIN_CAP_BYTES)).unwrap_or(usize::MAX);
    let extra_room = saved_file_remark.as_deref().map_or(0, Draft::extra_room_for).min(surplus);
    let draft_cap = Cap { bytes: room - extra_room as u64, ..cap };
    let cutter = Cutter::new(text, &layout, draft_cap);
    let hints = LazyCell::new(|| hints::gather(&call.call, meta, &history()));
    let draft = match (survey.sent, terms.view) {
        (Some(sent), _) => cutter.after(sent),
        _ if room < MIN_CAP_BYTES => cutter.placeholder(usize::try_from(room).unwrap_or_default()),
        (None, ViewName::Auto) if meta.failed => cutter.first(ViewName::Evidence),
        (None, ViewName::Overview) => {
            // A text that is paged only to carry a remark is shown whole, if it fits.
            let is_within_cap = matches!(reason, Reason::Lowered | Reason::OverMedia);
            let whole = is_within_cap.then(|| cutter.first(ViewName::Auto)).filter(Draft::is_whole);
            whole.unwrap_or_else(|| cutter.overview(&hints))
        }
        (None, view) => cutter.first(view),
    };
    // A lowered call's result may fit only until it needs room for a notice.
    let is_crowded_out = reason == Reason::Lowered && !draft.is_whole();
    let remarks = saved_file_remark.into_iter().chain(remarks(terms, call, result)).collect();
    let (losses, allowance) = (result.losses.to_vec(), terms.continuation);
    let ask = terms.extraction.map(|it| AskTerms::new(it, call.call.session.as_deref(), &hints));
    // A result that a client may fetch many times would be paid for each time.
    let wants_answer = terms.extracts_unprompted
        && ask.is_some()
        && matches!(terms.view, ViewName::Auto | ViewName::Overview)
        && (survey.sent, meta.origin) == (None, None)
        && room >= MIN_CAP_BYTES
        && !draft.is_whole()
        && hints::tell_purpose(&hints, call.call.seam)
        && !cutter.has_known_shape();
    let answer_cap = wants_answer.then_some(draft_cap);
    let draft = draft.with_extra_room(extra_room);
    let page =
        PagePlan { layout, draft, cap, allowance, losses, remarks, ask, answer_cap, keep_media };
    plan(if is_crowded_out { Reason::OverBytes } else { reason }, Action::Page(Box::new(page)))
}

impl DecodedResult<'_> {
    /// The most that a model could be shown of the result as it came.
    fn readable_bytes(&self) -> u64 {
        match self.meta.packaging {
            Packaging::Parts { readable, structured, .. } => structured.max(readable) as u64,
            _ => self.size,
        }
    }

    fn is_issued_page(&self, terms: &Terms<'_>) -> bool {
        let fits = |limit| self.readable_bytes() <= limit;
        self.keeps_media(terms) && self.issued_page_limit.is_some_and(fits)
    }

    fn keeps_media(&self, terms: &Terms<'_>) -> bool {
        self.media_bytes() <= terms.media
    }

    fn media_bytes(&self) -> u64 {
        if let Packaging::Parts { media, .. } = self.meta.packaging { media as u64 } else { 0 }
    }
}
