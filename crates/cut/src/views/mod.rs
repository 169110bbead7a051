//! Views decide what a first page shows of a text, whether it stands alone or in a JSON string.
//! To add one, implement [`View`] in a new module and list it in [`AUTO_VIEWS`].

mod evidence;
mod findings;
mod head;
pub(crate) mod overview;
mod tail;

use weir_json::Position;
use weir_policy::ViewName;

use crate::hints::Keywords;
use crate::layout::Part;
use crate::text::{Text, Width};

/// In less room than this, the markers of the gaps would crowd out the lines.
const LEAST_ROOM_FOR_GAPS: usize = 200;

/// `auto` takes the first of these views that detects its kind of content.
const AUTO_VIEWS: &[&dyn View] = &[&evidence::Evidence];

pub(crate) trait View {
    /// Whether `text` is the kind of content that this view is for.
    fn detects(&self, _text: Text<'_>) -> bool {
        false
    }

    fn excerpt(&self, input: ViewInput<'_>) -> Excerpt;

    /// What follows "Showing" in the notice of a text page that holds `excerpt` of `part`.
    fn describe(&self, excerpt: &Excerpt, part: &Part) -> String;
}

/// Everything that an excerpt depends on.
#[derive(Clone, Copy)]
pub(crate) struct ViewInput<'a> {
    pub(crate) text: Text<'a>,
    /// The most bytes that the excerpt may take, counted in `width`.
    pub(crate) room: usize,
    pub(crate) width: Width,
    pub(crate) keywords: &'a Keywords,
}

#[derive(Default)]
pub(crate) struct Excerpt {
    /// Decoded text, with a marker in each gap.
    pub(crate) content: Vec<u8>,
    /// How many of the source's lines are shown, whole or in part.
    pub(crate) lines: usize,
    /// Where an exact prefix ends. After any other excerpt, paging starts from the top.
    pub(crate) prefix_end: Option<Position>,
    /// The kind of content that an overview took the text for.
    pub(crate) kind: Option<&'static dyn overview::ContentKind>,
}

/// The view that a policy's keyword means for `input`.
pub(crate) fn choose(name: ViewName, input: ViewInput<'_>) -> &'static dyn View {
    match name {
        _ if input.room < LEAST_ROOM_FOR_GAPS => &head::Head,
        // `tail` applies to a whole result, and not to the strings within one.
        ViewName::Tail if input.width == Width::Decoded => &tail::Tail,
        ViewName::Head | ViewName::Tail => &head::Head,
        ViewName::Overview => &overview::Overview,
        ViewName::Evidence => &evidence::Evidence,
        ViewName::Auto => {
            AUTO_VIEWS.iter().copied().find(|view| view.detects(input.text)).unwrap_or(&head::Head)
        }
    }
}
