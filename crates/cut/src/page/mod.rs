//! A page before and after it gets its notice.

mod builder;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::ops::Range;

use serde::Serialize;
use weir_json::escape::escaped_len;

pub(crate) use self::builder::PageBuilder;
use crate::cursor::Cursor;
use crate::layout::Shape;
use crate::notice::{NoticeOptions, NoticeParts, TokenPlace};

/// The room that a text page keeps for the newline and the notice after its content.
pub const TEXT_NOTICE_ROOM: usize = 400;

/// The same for an overview, whose notice is shorter and whose content can use every byte.
pub(crate) const OVERVIEW_NOTICE_ROOM: usize = 320;

/// What a JSON notice spends on `matches`, besides their list.
pub(crate) const MATCHES_FRAME: usize = r#","matches":[]"#.len();

/// The most that the `note` of a JSON notice may take, once escaped.
const NOTE_ROOM: usize = 330;

/// The syntax of a page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Text whose last line is the notice.
    Text,
    Json,
    /// JSON Lines whose last line is the notice.
    JsonLines,
}

/// What the model gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    /// The content and its notice.
    pub body: String,
    pub format: Format,
    /// The notice, if [`NoticeOptions::detached`] kept it out of the body.
    pub detached_notice: Option<String>,
}

/// A page that lacks only its notice, which has to wait for a token that names [`Self::next`].
#[derive(Clone, Debug)]
pub struct Draft {
    pub(crate) content: Vec<u8>,
    pub(crate) frame: Frame,
    pub(crate) notice: NoticeParts,
    pub(crate) next: Cursor,
    pub(crate) items: Option<usize>,
    /// For a JSON notice, the matches that the content lacks: objects, separated by commas.
    pub(crate) matches: Box<str>,
    /// The bytes by which the draft is under its cap, for the sake of its notice.
    pub(crate) extra_room: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Frame {
    Text,
    /// Text that keeps less room for its notice.
    Overview,
    /// The notice of a text, on its own.
    Notice,
    /// No content, and the fullest notice that fits in this many bytes.
    Placeholder(usize),
    /// The content is a run of entries, still without the brackets of this shape.
    Json(Shape, NoticeCounts),
}

/// The counts in a JSON notice.
#[derive(Clone, Debug)]
pub(crate) struct NoticeCounts {
    pub(crate) underscores: usize,
    pub(crate) shown: usize,
    pub(crate) total: usize,
    pub(crate) cuts: Vec<Cut>,
    /// Where the content has marks among the elements of arrays. They leave with a detached
    /// notice, since its client parses the elements into one type.
    pub(crate) marks: Vec<Range<usize>>,
}

/// A place that a JSON page shortened: items or members of a container, or bytes of anything else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub(crate) struct Cut {
    pub(crate) path: String,
    pub(crate) shown: usize,
    pub(crate) total: usize,
    /// What an overview adds, such as the indices of the `items` that it shows.
    #[serde(flatten)]
    pub(crate) details: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct JsonNotice<'a> {
    shown: usize,
    total: usize,
    more: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<&'a str>,
    cut: &'a [Cut],
    note: String,
}

impl Draft {
    pub(crate) fn text(content: Vec<u8>, notice: NoticeParts, next: Cursor) -> Self {
        let (frame, matches) = (Frame::Text, Box::default());
        Self { content, frame, notice, next, items: None, matches, extra_room: 0 }
    }

    /// How far under its cap to cut a draft, so that its notice is sure to hold `remark`. A text's
    /// notice outgrows [`TEXT_NOTICE_ROOM`] only if it has to.
    pub fn extra_room_for(remark: &str) -> usize {
        /// What is shown, one short remark, and the directions with one query.
        const ESSENTIALS: usize = 220;
        TEXT_NOTICE_ROOM.max(ESSENTIALS + escaped_len(remark)) - OVERVIEW_NOTICE_ROOM
    }

    /// Gives the notice the `bytes` by which the draft was cut under its cap.
    #[must_use]
    pub fn with_extra_room(self, bytes: usize) -> Self {
        Self { extra_room: bytes, ..self }
    }

    /// Gives way to a model's `answer` that was cut to the same size. Its notice gets this draft's extra
    /// room on top of all of [`TEXT_NOTICE_ROOM`].
    pub fn replace_with_answer(&mut self, answer: Self) {
        *self = answer.with_extra_room(self.extra_room + TEXT_NOTICE_ROOM - OVERVIEW_NOTICE_ROOM);
    }

    /// Has the notice suggest `ask` among its queries.
    pub fn suggest_ask(&mut self) {
        self.notice.suggest_ask();
    }

    /// Puts `sentence` at the start of the notice.
    pub(crate) fn introduced(mut self, sentence: &str) -> Self {
        self.notice.shown.insert_str(0, sentence);
        self
    }

    /// Where the page after this one starts.
    pub fn next(&self) -> &Cursor {
        &self.next
    }

    /// Whether reading on from [`Self::next`] shows anything.
    pub fn more(&self) -> bool {
        self.notice.more
    }

    /// Whether the page shows everything, and differs from the result only by its notice.
    pub fn is_whole(&self) -> bool {
        !self.more() && !matches!(&self.frame, Frame::Json(_, counts) if !counts.cuts.is_empty())
    }

    /// The items on this page, if it is a page of items.
    pub fn items(&self) -> Option<usize> {
        self.items
    }

    /// Adds the notice. The page is within the draft's cap whatever the wording.
    pub fn finish(&self, options: &NoticeOptions<'_>) -> Page {
        if let Frame::Placeholder(room) = self.frame {
            let body = options.placeholder(&self.notice, room);
            return Page { body, format: Format::Text, detached_notice: None };
        }
        let mut content = as_utf8(&self.content);
        let Frame::Json(shape, counts) = &self.frame else {
            let is_overview = matches!(self.frame, Frame::Overview);
            let room = if is_overview { OVERVIEW_NOTICE_ROOM } else { TEXT_NOTICE_ROOM };
            let room = room.max(OVERVIEW_NOTICE_ROOM + self.extra_room) - "\n[weir: ]".len();
            let notice = options.compose(&self.notice, room, TokenPlace::Inline);
            let newline = if matches!(self.frame, Frame::Notice) { "" } else { "\n" };
            let body = format!("{content}{newline}[weir: {notice}]");
            return Page { body, format: Format::Text, detached_notice: None };
        };

        let mut notice = serde_json::to_string(&JsonNotice {
            shown: counts.shown,
            total: counts.total,
            more: self.notice.more,
            token: options.usable_token(),
            cut: &counts.cuts,
            note: options.compose(&self.notice, NOTE_ROOM + self.extra_room, TokenPlace::Beside),
        })
        .expect("a notice is strings and numbers");
        if !self.matches.is_empty() {
            notice
                .insert_str(notice.len() - "}".len(), &format!(r#","matches":[{}]"#, self.matches));
        }
        let (open, separator, close, format) = match shape {
            Shape::Object => ("{", ",", "}", Format::Json),
            Shape::JsonLines => ("", "\n", "\n", Format::JsonLines),
            _ => ("[", ",", "]", Format::Json),
        };
        if options.detached {
            counts.marks.iter().rev().for_each(|mark| content.replace_range(mark.clone(), ""));
        }
        let mut body = format!("{open}{content}");
        if !options.detached {
            let separator = if content.is_empty() { "" } else { separator };
            let member = format!("\"_weir{}\":{notice}", "_".repeat(counts.underscores));
            let _ = match shape {
                Shape::Object => write!(body, "{separator}{member}"),
                _ => write!(body, "{separator}{{{member}}}"),
            };
        }
        body.push_str(close);
        Page { body, format, detached_notice: options.detached.then_some(notice) }
    }
}

impl NoticeCounts {
    /// The room that a JSON page keeps for its brackets and its notice, apart from the cuts.
    pub(crate) fn room(underscores: usize, total: usize) -> usize {
        const FRAME: &str =
            r#"[,{"_weir":{"shown":,"total":,"more":false,"token":"","cut":[],"note":""}}]"#;
        FRAME.len() + underscores + 2 * digits(total) + NoticeOptions::MAX_TOKEN + NOTE_ROOM
    }
}

impl Cut {
    pub(crate) fn new(path: &str, shown: usize, total: usize) -> Self {
        Self { path: path.to_owned(), shown, total, details: BTreeMap::new() }
    }

    /// The room in the notice that this cut takes.
    pub(crate) fn len(&self) -> usize {
        serde_json::to_string(self).expect("a cut is strings and numbers").len() + 1
    }

    /// The room in the notice that is sure to hold a cut at `path`.
    pub(crate) fn room(path: &str, total: usize) -> usize {
        r#"{"path":"","shown":,"total":},"#.len() + escaped_len(path) + 2 * digits(total)
    }
}

fn digits(number: usize) -> usize {
    number.checked_ilog10().map_or(1, |log| log as usize + 1)
}

/// Sources are UTF-8. Should a stored one be damaged, its bad bytes are replaced one for one,
/// because U+FFFD is wider and would break the cap.
fn as_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    text
}
