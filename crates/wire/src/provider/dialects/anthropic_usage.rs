//! The `usage` of Anthropic's Messages API, in which several models may share one turn.

use weir_json::Span;

use crate::fields::{elements, has_type, text};
use crate::provider::usage::{Counts, Tally, Usage, read_counts};

const COUNTS: [&str; 5] = [
    "/input_tokens",
    "/cache_read_input_tokens",
    "/cache_creation_input_tokens",
    "/cache_creation/ephemeral_1h_input_tokens",
    "/output_tokens",
];

/// Returns whether there was a `usage`.
pub(super) fn read(usage: Option<Span<'_>>, tally: &mut Tally) -> bool {
    let has_usage = tally.record_usage(usage, &COUNTS, to_usage);
    let iterations: Vec<_> = elements(usage.and_then(|usage| usage.get("iterations"))).collect();
    if !iterations.is_empty() {
        read_iterations(&iterations, tally);
    }
    has_usage
}

/// A turn's counts add up the messages of the model that answered. They leave out a compaction, an
/// advisor, and the attempts of models that declined.
fn read_iterations(iterations: &[Span<'_>], tally: &mut Tally) {
    let fallback = iterations.iter().rfind(|&&it| has_type(it, "fallback_message"));
    let fallback = fallback.and_then(|&it| text(it, "model"));
    tally.fallback = fallback.as_deref().map(Into::into);
    (tally.extra_usage, tally.report.context) = (Usage::default(), None);
    tally.other_models.clear();

    // A message that names no model has that of the next message that does.
    let (mut model, mut answered) = (fallback.clone(), Usage::default());
    for &iteration in iterations.iter().rev() {
        let usage = to_usage(read_counts(iteration, &COUNTS).map(Option::unwrap_or_default));
        let named = text(iteration, "model");
        if !has_type(iteration, "message") && !has_type(iteration, "fallback_message") {
            tally.record_extra(named.as_deref(), usage);
            continue;
        }
        model = named.or(model);
        tally.report.context.get_or_insert(usage.context());
        if fallback.is_some() && model != fallback {
            tally.record_extra(model.as_deref(), usage);
        } else {
            answered = answered.plus(usage);
        }
    }
    // A stream's own counts tell the lifetimes of cache writes apart only at its start.
    if let Some(usage) = &mut tally.report.usage
        && usage.cache_write == answered.cache_write
    {
        usage.cache_write_1h = answered.cache_write_1h;
    }
}

fn to_usage([input, cache_read, cache_write, for_an_hour, output]: Counts) -> Usage {
    Usage { input, cache_read, cache_write, cache_write_1h: for_an_hour.min(cache_write), output }
}
