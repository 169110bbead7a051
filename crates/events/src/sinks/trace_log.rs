//! Joins each receipt to its request's trace, by a line in the log.

use super::Sink;
use crate::event::Event;
use crate::receipt::Receipt;

#[derive(Debug)]
pub(crate) struct TraceLog;

impl Sink for TraceLog {
    fn record(&self, Receipt { id, name, event, .. }: &Receipt<'_>) {
        let (tool, outcome) = match event {
            Event::Result(event) => (Some(&*event.tool), Some(event.outcome.decision.as_str())),
            Event::Continuation(event) => (event.tool.as_deref(), Some(event.outcome)),
            Event::Mode(_) => return,
            _ => (None, None),
        };
        // Without a trace, the line only repeats the receipt.
        if tracing::Span::current().is_none() {
            tracing::debug!(receipt = %id, event = name, tool, outcome, "recorded");
        } else {
            tracing::info!(receipt = %id, event = name, tool, outcome, "recorded");
        }
    }
}
