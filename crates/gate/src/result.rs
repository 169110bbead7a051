//! What a seam says about a result, and the reply that may replace it.

use weir_cut::{ContinueVia, Draft, NoticeOptions, Page};
use weir_events::{Amount, ReceiptId};

use crate::token::Token;

/// What a seam knows about a result besides its bytes.
#[derive(Clone, Debug)]
pub struct ResultMeta {
    pub continue_via: ContinueVia,
    pub packaging: Packaging,
    /// The declared `Content-Type`, with its parameters.
    pub media_type: Option<String>,
    /// The call failed, so the result's evidence matters more than its start.
    pub failed: bool,
    pub recipient: Recipient,
    /// The tool offers a next page of its own, by some means outside the result.
    pub paginated: bool,
    /// Keep notices out of JSON bodies.
    pub detached: bool,
    /// The bytes that the seam has shown already, which leave less of the cap for the first page.
    pub shown: u64,
    /// The bytes that the seam will put after the first page, which gives up room for them if it can.
    pub appended: u64,
    /// The result's share of `turn.bytes`, if its turn is over that.
    pub share: Option<u64>,
    /// The call that a result belongs to, if a client may fetch the result many times. All copies
    /// then share one stored result and one allowance.
    pub origin: Option<ReceiptId>,
    /// A sentence for the first page's notice.
    pub remark: Option<&'static str>,
}

impl ResultMeta {
    /// Describes a plain body of no declared type.
    pub fn new(continue_via: ContinueVia) -> Self {
        Self {
            continue_via,
            packaging: Packaging::Body,
            media_type: None,
            failed: false,
            recipient: Recipient::Model,
            paginated: false,
            detached: false,
            shown: 0,
            appended: 0,
            share: None,
            origin: None,
            remark: None,
        }
    }
}

/// Who reads a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    Model,
    /// A script that the provider runs, which would take a page for all of the result.
    Script,
}

/// How a result reached the seam.
#[derive(Clone, Debug)]
pub enum Packaging {
    /// As bytes of any kind.
    Body,
    /// As a stream that has partly gone out, so that a reply can only be a notice.
    Stream {
        sent: usize,
        /// The bytes that the seam will put around a notice.
        framing: usize,
    },
    /// As the parts of a message, which the seam has joined into one text.
    Parts {
        /// The bytes that a model may read in the parts.
        readable: usize,
        /// The size of a second copy as JSON, which a model may be shown instead. The cap applies
        /// to each copy separately.
        structured: usize,
        /// The second copy, if its bytes are within the cap, so that its items can be counted.
        small_copy: Option<Vec<u8>>,
        /// The bytes of media beside the text.
        media: usize,
        /// Programs act on a protocol error, so one becomes a page only if it is over the byte cap.
        is_protocol_error: bool,
    },
}

/// A page, or a notice that replaces a whole result.
#[derive(Debug)]
pub struct Reply {
    pub page: Page,
    /// The page's token, if the result is stored.
    pub token: Option<String>,
    /// Whether the token leads to a further page.
    pub more: bool,
    pub(crate) items: Option<usize>,
}

/// What a page's notice says besides which part the page shows.
pub(crate) struct NoticeContext<'a> {
    pub(crate) continue_via: &'a ContinueVia,
    pub(crate) detached: bool,
    /// What the stored text lacks of the result. Every page repeats these.
    pub(crate) losses: &'a [String],
    /// Sentences for this page alone.
    pub(crate) remarks: &'a [String],
}

impl Reply {
    pub(crate) fn render(draft: &Draft, token: Option<Token>, context: &NoticeContext<'_>) -> Self {
        let token = token.map(|token| token.to_string());
        let page = draft.finish(&NoticeOptions {
            token: token.as_deref(),
            continue_via: context.continue_via,
            remarks: &[context.losses, context.remarks].concat(),
            intact: context.losses.is_empty(),
            detached: context.detached,
        });
        Self { page, more: draft.more() && token.is_some(), token, items: draft.items() }
    }

    /// Puts `body` in the place of the page, for a format that can hold no page.
    pub fn replace_body(&mut self, body: String) {
        (self.page.body, self.items) = (body, None);
    }

    pub fn amount(&self) -> Amount {
        Amount::new(self.page.body.len() as u64, self.items.map(|items| items as u64))
    }
}
