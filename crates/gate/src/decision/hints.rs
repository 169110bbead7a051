//! Gathers the hints that aim an overview, or a model.

use weir_cut::Hints;
use weir_events::Seam;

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

/// Whether `hints` say anything of why a tool was called. A URL's path or a file's name says only what
/// was fetched, and every call has one.
pub(super) fn tell_purpose(hints: &Hints, seam: Seam) -> bool {
    let arguments = match seam {
        Seam::Cli => "",
        Seam::Http => hints.arguments.split_once('?').unwrap_or_default().1,
        _ => &hints.arguments,
    };
    [arguments, &hints.thought, &hints.task].iter().any(|text| text.contains(char::is_alphanumeric))
}
