//! What passed through the route, for the line that ends a run.

use std::sync::OnceLock;

use weir_events::{Event, Receipt, Sink};
use weir_settings::printable;

#[derive(Debug, Default)]
pub(super) struct Traffic {
    /// The session of the first turn.
    session: OnceLock<String>,
}

impl Traffic {
    pub(super) fn summary(&self) -> String {
        match self.session.get().and_then(|id| shlex::try_quote(id).ok()) {
            Some(id) => format!("`weir session show {}` shows this run", printable(&id)),
            None => "no turn of a model passed through Weir".to_owned(),
        }
    }
}

impl Sink for Traffic {
    fn record(&self, receipt: &Receipt<'_>) {
        if let Event::Usage(usage) = &receipt.event
            && !usage.side_call
            && let Some(session) = &usage.origin.session
        {
            self.session.get_or_init(|| session.clone());
        }
    }
}
