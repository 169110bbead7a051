//! Gathers the hints that aim an overview.

use weir_cut::Hints;

use crate::call::Call;
use crate::result::ResultMeta;

/// The hints of `call` and of its conversation's `history`. Those of the call come first, so words
/// that were given by hand are never the ones that the bound drops.
pub(super) fn gather(call: &Call, meta: &ResultMeta, history: &Hints) -> Hints {
    let join = |own: &str, earlier: &str| {
        let mut text = [own, earlier].join("\n").trim().to_owned();
        text.truncate(text.floor_char_boundary(Hints::MAX_BYTES));
        text
    };
    Hints {
        tool: call.tool.clone(),
        arguments: join(&call.hints.arguments, &history.arguments),
        thought: join(&call.hints.thought, &history.thought),
        task: join(&call.hints.task, &history.task),
        failed: meta.failed,
    }
}
