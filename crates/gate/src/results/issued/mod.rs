//! Recognises a page that Weir issued when it comes back as a tool's result.
//!
//! Each page leaves a [`Fingerprint`] beside its token's cursor. A token in a result only says
//! which fingerprints to try.

mod fingerprint;
mod skeleton;
mod wrapping;

use self::fingerprint::Fingerprint;
use super::Results;
use crate::result::Reply;
use crate::token::Token;
use crate::{log_failure, to_json};

/// A page's own token is near its end, but a JSON page's matches and a runtime's wrapping follow it.
const MAX_TOKENS_TRIED: usize = 8;

/// What to store of a page that Weir prints after `preview` bytes. `None` if it does not hold its token.
pub(super) fn fingerprint(reply: &Reply, preview: u64) -> Option<String> {
    let (page, token) = (&reply.page, reply.token.as_deref()?);
    Some(to_json(&Fingerprint::new(&page.body, page.format, token, preview.try_into().ok()?)?))
}

impl Results<'_> {
    /// The most bytes that `text` may have, if it holds a page that Weir issued. `cap` is the cap of
    /// the result that `text` is.
    pub fn issued_page_limit(self, text: &[u8], cap: u64) -> Option<u64> {
        let mut tokens: Vec<_> = Token::find_from_end(text).take(MAX_TOKENS_TRIED).collect();
        tokens.dedup();
        tokens.retain(|token| self.secret().is_ok_and(|secret| secret.signed(token)));
        let cap = usize::try_from(cap).unwrap_or(usize::MAX);
        let limit = tokens.into_iter().find_map(|token| {
            let stored = self.store().pages(token.result(), token.cursor_key(), self.store().now());
            let stored = log_failure("look up a token's pages", stored)?;
            let pages = stored.iter().filter_map(|json| serde_json::from_str(json).ok());
            fingerprint::limit(str::from_utf8(text).ok()?, &token.to_string(), pages, cap)
        });
        limit.map(|limit| limit as u64)
    }
}
