//! An exact prefix.

use super::{Excerpt, View, ViewInput};
use crate::layout::Part;
use crate::notice::extent;
use crate::text::Text;

pub(super) struct Head;

impl View for Head {
    fn excerpt(&self, ViewInput { text, room, width, .. }: ViewInput<'_>) -> Excerpt {
        let (content, end) = text.head(room, width);
        Excerpt {
            lines: Text::Plain(&content).measure().1,
            content,
            prefix_end: Some(end),
            kind: None,
        }
    }

    fn describe(&self, excerpt: &Excerpt, part: &Part) -> String {
        extent(part, 0, &excerpt.content)
    }
}
