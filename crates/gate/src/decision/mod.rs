//! The pure rules about one call. Nothing here reads a store, a clock or the mode.

mod hints;
mod lower;
mod plan;
#[cfg(test)]
mod tests;

use weir_cut::{Content, Cutter, Draft, Hints, Layout, LayoutOptions};
use weir_events::{Amount, Change, Decision, Reason};
use weir_policy::{Cap, Terms, ViewName};
use weir_session::Level;

pub use self::lower::lower;
pub use self::plan::{Action, PagePlan, Plan};
use crate::call::Admission;
use crate::result::{Packaging, ResultMeta};

/// A result that has been read and decoded.
#[derive(Clone, Copy, Debug)]
pub struct DecodedResult<'a> {
    pub body: Body<'a>,
    /// The bytes received, before any conversion to UTF-8.
    pub size: u64,
    pub truncation: Option<Truncation>,
    /// What the text lacks of the result, in sentences.
    pub losses: &'a [String],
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
/// `history` finds the hints in the result's conversation. It is called only to aim an overview.
pub fn decide(
    terms: &Terms<'_>,
    call: &Admission,
    result: &DecodedResult<'_>,
    history: impl FnOnce() -> Hints,
) -> Plan {
    let (size, media) = (result.readable_bytes(), result.media_bytes());
    match result.body {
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
    let (sent, copy, is_protocol_error) = match &meta.packaging {
        Packaging::Body => (None, None, false),
        Packaging::Stream { sent, .. } => (Some(*sent), None, false),
        Packaging::Parts { small_copy, is_protocol_error, .. } => {
            (None, small_copy.as_deref(), *is_protocol_error)
        }
    };
    let options = LayoutOptions {
        as_text: terms.view.reads_as_text() || sent.is_some(),
        items_at: terms.items_at,
        page_bytes: usize::try_from(cap.bytes).unwrap_or(usize::MAX),
        paginated: meta.paginated,
    };
    let layout = Layout::survey(text, &options);
    let items = layout.items().max(copy.and_then(|copy| Layout::survey(copy, &options).items()));
    let items = items.filter(|_| !is_protocol_error).map(|items| items as u64);
    let plan = |reason, action| Plan {
        reason,
        requested: Amount::new(size, items),
        cap: Amount::new(cap.bytes, Some(cap.items)),
        action,
    };

    let keep_media = result.media_bytes() <= terms.media;
    let reason = match result.truncation {
        Some(Truncation::Limit) => Reason::OverResultLimit,
        _ if items.is_some_and(|items| items > cap.items) => Reason::OverItems,
        Some(_) => Reason::OverBytes,
        None if size > cap.bytes => Reason::OverBytes,
        None if !keep_media => Reason::OverMedia,
        None if call.clamp.is_some() && !is_protocol_error => Reason::Lowered,
        None => return plan(Reason::WithinBudget, Action::Pass),
    };
    if keep_media && result.issued_page_limit.is_some_and(|limit| size <= limit) {
        return plan(Reason::IssuedPage, Action::Pass);
    }

    let cutter = Cutter::new(text, &layout, Cap { bytes: cap.bytes - meta.shown, ..cap });
    let draft = match (sent, terms.view) {
        (Some(sent), _) => cutter.after(sent),
        (None, ViewName::Auto) if meta.failed => cutter.first(ViewName::Evidence),
        (None, ViewName::Overview) => {
            // A text that is paged only to carry a remark is shown whole, if it fits.
            let is_within_cap = matches!(reason, Reason::Lowered | Reason::OverMedia);
            let whole = is_within_cap.then(|| cutter.first(ViewName::Auto)).filter(Draft::is_whole);
            whole.unwrap_or_else(|| cutter.overview(&hints::gather(&call.call, meta, &history())))
        }
        (None, view) => cutter.first(view),
    };
    // A lowered call's result may fit only until it needs room for a notice.
    let is_crowded_out = reason == Reason::Lowered && !draft.is_whole();
    let (losses, remarks) = (result.losses.to_vec(), remarks(terms, call, result));
    let allowance = terms.continuation;
    let page = PagePlan { layout, draft, cap, allowance, losses, remarks, keep_media };
    plan(if is_crowded_out { Reason::OverBytes } else { reason }, Action::Page(Box::new(page)))
}

/// The sentences for the first page's notice.
fn remarks(terms: &Terms<'_>, call: &Admission, result: &DecodedResult<'_>) -> Vec<String> {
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

impl DecodedResult<'_> {
    /// The most that a model could be shown of the result as it came.
    fn readable_bytes(&self) -> u64 {
        match self.meta.packaging {
            Packaging::Parts { readable, structured, .. } => structured.max(readable) as u64,
            _ => self.size,
        }
    }

    fn media_bytes(&self) -> u64 {
        if let Packaging::Parts { media, .. } = self.meta.packaging { media as u64 } else { 0 }
    }
}
