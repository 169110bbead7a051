//! The content that a client shows to its user, and not to a model.

use weir_json::Span;

use super::Message;
use crate::fields::elements;

/// Which entries of a result no model reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserContent {
    /// The blocks of a tool's result whose audience is the user alone.
    MarkedBlocks,
    /// The contents of a resource, which is an app's page.
    AppPage,
}

impl UserContent {
    /// What a client keeps from its model in the reply to `request`. The URI that was asked for
    /// decides, so a server cannot pass off another resource as a page.
    pub fn in_reply_to(request: Message<'_>) -> Self {
        let is_page = request.method().is_some_and(|method| method == "resources/read")
            && request.text_param("uri").is_some_and(|uri| uri.starts_with("ui://"));
        if is_page { Self::AppPage } else { Self::MarkedBlocks }
    }
}

/// Whether the annotations of `block` name the user as its only audience.
pub(super) fn is_marked_for_user(block: Span<'_>) -> bool {
    let mut roles = elements(block.pointer("/annotations/audience")).peekable();
    roles.peek().is_some() && roles.all(|role| role.is("user"))
}
