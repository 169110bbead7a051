//! Hands each receipt to every sink.

use std::io;
use std::sync::{Arc, OnceLock};

use parking_lot::RwLock;
use weir_policy::{Mode, Policy};

use crate::event::Event;
use crate::follow::Follower;
use crate::receipt::{Receipt, ReceiptId, Scope};
use crate::sinks::{Destination, Gauges, Metrics, ReceiptLog, Sink, TraceLog};

/// Records events under one policy and one mode.
#[derive(Debug)]
pub struct Recorder {
    scope: Scope,
    metrics: Arc<Metrics>,
    sinks: Arc<RwLock<Vec<Arc<dyn Sink>>>>,
    /// Set if the process is a server, with its follower if it has one.
    server: Arc<OnceLock<Option<Follower>>>,
}

impl Recorder {
    pub fn new(receipts: Destination, policy: &Policy, mode: Mode) -> Self {
        let metrics = Arc::new(Metrics::new());
        // The receipts come first, so that no other sink hears of a durable write that failed.
        let sinks: Vec<Arc<dyn Sink>> = vec![
            Arc::new(ReceiptLog::start(receipts, metrics.dropped_receipts())),
            metrics.clone(),
            Arc::new(TraceLog),
        ];
        let sinks = Arc::new(RwLock::new(sinks));
        Self { scope: Scope::new(policy, mode), metrics, sinks, server: Arc::default() }
    }

    /// A recorder with the same sinks, for another policy or mode.
    #[must_use]
    pub fn under(&self, policy: &Policy, mode: Mode) -> Self {
        let (metrics, sinks) = (Arc::clone(&self.metrics), Arc::clone(&self.sinks));
        Self { scope: Scope::new(policy, mode), metrics, sinks, server: Arc::clone(&self.server) }
    }

    /// Declares that this process's metrics are scraped, so that no follower counts its receipts.
    /// With a `follower`, the metrics include those of commands. Only the first call has an effect.
    pub fn serve_metrics(&self, follower: Option<Follower>) {
        self.server.get_or_init(|| follower);
    }

    /// Counts some new receipts of commands, and says whether more are left. This blocks.
    pub fn follow_commands(&self) -> bool {
        self.follower().is_some_and(Follower::step)
    }

    fn follower(&self) -> Option<&Follower> {
        self.server.get()?.as_ref()
    }

    fn receipt(&self, id: ReceiptId, event: Event) -> Receipt<'_> {
        Receipt::new(id, &self.scope, self.server.get().is_none(), event)
    }

    /// Adds a sink to this recorder, and to all that share its sinks.
    pub fn add_sink(&self, sink: Arc<dyn Sink>) {
        self.sinks.write().push(sink);
    }

    pub fn record(&self, event: Event) -> ReceiptId {
        let id = ReceiptId::random();
        self.record_as(id, event);
        id
    }

    /// Records an event whose receipt id has been given out already.
    pub fn record_as(&self, id: ReceiptId, event: Event) {
        let receipt = self.receipt(id, event);
        self.sinks.read().iter().for_each(|sink| sink.record(&receipt));
    }

    /// Records an event, and blocks until its receipt is on the disk.
    pub fn record_durably(&self, event: Event) -> io::Result<ReceiptId> {
        let receipt = self.receipt(ReceiptId::random(), event);
        self.sinks.read().iter().try_for_each(|sink| sink.record_durably(&receipt))?;
        Ok(receipt.id)
    }

    /// Has the receipts so far written at once, and waits a moment at most for that. A receipt that is
    /// written survives the death of the process.
    pub fn wait_for_writer(&self) {
        self.sinks.read().iter().for_each(|sink| sink.wait_for_writer());
    }

    pub fn flush(&self) {
        self.sinks.read().iter().for_each(|sink| sink.flush());
    }

    /// Counts a request that was turned away before it became a call, and so has no receipt.
    pub fn count_refusal(&self, code: &'static str) {
        self.metrics.count_refusal(&self.scope, code);
    }

    /// Counts a request on `route` that went to its upstream unread.
    pub fn count_uninspected(&self, route: &str) {
        self.metrics.count_uninspected(&self.scope, route);
    }

    /// The metrics, in Prometheus's text format.
    pub fn render_metrics(&self, gauges: &Gauges) -> String {
        let own = self.metrics.render(&self.scope, gauges);
        match self.follower() {
            Some(follower) => follower.add_to(&own, &self.scope),
            None => own,
        }
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[derive(Debug, Default)]
    struct Modes(Mutex<Vec<Mode>>);

    impl Sink for Modes {
        fn record(&self, receipt: &Receipt<'_>) {
            self.0.lock().push(receipt.scope.mode);
        }
    }

    #[test]
    fn a_sink_hears_every_recorder_but_no_failed_durable_write() {
        let (policy, sink) = (Policy::embedded(), Arc::new(Modes::default()));
        let unwritable = Destination::File("/dev/null/receipts".into(), u64::MAX);
        let first = Recorder::new(unwritable, &policy, Mode::Off);
        let second = first.under(&policy, Mode::Enforce);
        first.add_sink(sink.clone());

        first.record(Event::Start);
        second.record(Event::Start);
        assert!(second.record_durably(Event::Start).is_err());
        assert_eq!(*sink.0.lock(), [Mode::Off, Mode::Enforce]);
    }
}
