//! What a seam tells the gate about a result, and what it is told back.

use weir_cut::{ContinueVia, Draft, NoticeOptions, Page};
use weir_store::Payload;

use crate::decision::Decision;
use crate::record::Record;
use crate::token::Token;

/// What a seam knows about a result besides its bytes.
#[derive(Clone, Debug)]
pub struct About {
    /// How its reader can continue.
    pub continue_via: ContinueVia,
    /// How it came.
    pub packaging: Packaging,
    /// The call failed, so its evidence matters more than its start.
    pub failed: bool,
    /// The tool offers a next page of its own, by some means outside the result.
    pub paginated: bool,
    /// Keep notices out of JSON bodies.
    pub detached: bool,
    /// A sentence for the first page's notice.
    pub remark: Option<&'static str>,
}

impl About {
    /// A body about which nothing more is known.
    pub fn new(continue_via: ContinueVia) -> Self {
        let packaging = Packaging::Body { charset: None };
        Self {
            continue_via,
            packaging,
            failed: false,
            paginated: false,
            detached: false,
            remark: None,
        }
    }
}

/// How a result reached the seam.
#[derive(Clone, Debug)]
pub enum Packaging {
    /// As bytes of any kind.
    Body {
        /// The encoding that they claim.
        charset: Option<String>,
    },
    /// As a stream that has partly gone out, so that a reply is only a notice.
    Stream {
        /// The bytes that went out. With the framing, they are within [`Ticket::live_room`](crate::Ticket::live_room).
        sent: usize,
        /// The bytes that the seam will put around a notice.
        framing: usize,
    },
    /// As the parts of a message, which the seam has made into one text.
    Parts {
        /// The bytes that a model may read in those parts.
        readable: usize,
        /// The size of a second copy as JSON, which a model may be shown instead. It has the cap to itself.
        structured: usize,
        /// That copy, if it is [within the cap](crate::Ticket::is_over_cap), so that its items count too.
        small_copy: Option<Vec<u8>>,
        /// The bytes of media beside them.
        media: usize,
        /// Programs act on this, so it becomes a page only if it is over the cap.
        is_protocol_error: bool,
    },
}

/// What the seam must do with a result.
#[derive(Debug)]
pub struct Verdict {
    /// What `enforce` does, or would do.
    pub decision: Decision,
    /// What to send instead of the result. With none, it goes on untouched.
    pub reply: Option<Reply>,
    /// Whether media among its [parts](Packaging::Parts) may go with the reply.
    pub keep_media: bool,
    /// What was poured in, for a seam that kept no copy. There may be none in `off`.
    pub original: Option<Payload>,
}

/// A page, or a notice that stands in for a whole result.
#[derive(Debug)]
pub struct Reply {
    /// What the model reads.
    pub page: Page,
    /// Its token, if the result is stored.
    pub token: Option<String>,
    /// Whether the token leads to a further page.
    pub more: bool,
}

impl Reply {
    /// `remarks` are for this page alone, and follow what every page of the result says.
    pub(crate) fn new(
        draft: &Draft,
        token: Option<Token>,
        continue_via: &ContinueVia,
        record: &Record,
        remarks: &[String],
    ) -> Self {
        let token = token.map(|token| token.to_string());
        let wording = NoticeOptions {
            token: token.as_deref(),
            continue_via,
            remarks: &[&record.losses, remarks].concat(),
            intact: record.losses.is_empty(),
            detached: record.detached,
        };
        Self { page: draft.finish(&wording), more: draft.more() && token.is_some(), token }
    }
}
