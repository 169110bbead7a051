//! What every ticket and every read shares.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use parking_lot::{Mutex, RwLock};
use weir_policy::{Mode, Policy};
use weir_store::{Spool, Store, StoreError};

use crate::capture::Capture;
use crate::delegation::Listener;
use crate::metrics::{Census, Meters, Metrics};
use crate::mode::{Override, Stored};
use crate::receipt::{Event, PolicyName, Receipt, ReceiptId};
use crate::receipt_log::ReceiptLog;
use crate::settings::{Issuer, Regime, Settings, Storage};
use crate::token::Signer;

/// The one place where budgets are decided. Its policy and its mode never change, so a call is
/// judged as it was admitted; a [`LiveGate`](crate::LiveGate) replaces it whole.
#[derive(Debug)]
pub struct Gate {
    pub(crate) regime: Regime,
    pub(crate) overriding: Option<Override>,
    pub(crate) mode: Mode,
    pub(crate) store: Arc<Store>,
    pub(crate) signer: Arc<Signer>,
    pub(crate) capture: Option<Arc<Capture>>,
    pub(crate) listener: Arc<RwLock<Option<Listener>>>,
    /// The issuer that the store has yet to be told of. It is shared, so that a call from before a reload
    /// cannot put the earlier policy back.
    pub(crate) unrecorded: Arc<Mutex<Option<Issuer>>>,
    meters: Meters,
    name: PolicyName,
    log: Arc<ReceiptLog>,
}

impl Gate {
    /// Opens no database yet, so a result that fits costs little more than its receipt.
    pub fn new(settings: Settings) -> Arc<Self> {
        let Settings { regime, state_dir, retention, storage, receipts, capture } = settings;
        let (store, secret) = match storage {
            Storage::Embedded(secret) => (Store::embedded(state_dir.clone(), retention), secret),
            Storage::Shared(url, secret) => (
                Store::shared(&url, secret.fingerprint(), state_dir.clone(), retention),
                Some(secret),
            ),
        };
        let overriding = Override::stored(&store, &regime.policy).map_or_else(
            |error| {
                tracing::warn!(%error, "cannot tell whether the mode has been overridden");
                None
            },
            Stored::into_override,
        );
        let (mode, metrics) = (regime.mode_under(overriding.as_ref()), Arc::new(Metrics::new()));
        Arc::new(Self {
            log: Arc::new(ReceiptLog::start(receipts, metrics.dropped_receipts())),
            signer: Arc::new(Signer::new(secret, state_dir)),
            store: Arc::new(store),
            capture: capture.map(Arc::new),
            listener: Arc::default(),
            unrecorded: Arc::new(Mutex::new(Some(regime.issuer.clone()))),
            meters: Meters::new(metrics, &regime.policy, mode),
            name: PolicyName::of(&regime.policy),
            regime,
            overriding,
            mode,
        })
    }

    /// A gate with the same store, receipts and metrics.
    pub(crate) fn successor(&self, regime: Regime, overriding: Option<Override>) -> Arc<Self> {
        let mode = regime.mode_under(overriding.as_ref());
        Arc::new(Self {
            log: Arc::clone(&self.log),
            signer: Arc::clone(&self.signer),
            store: Arc::clone(&self.store),
            capture: self.capture.clone(),
            listener: Arc::clone(&self.listener),
            unrecorded: Arc::clone(&self.unrecorded),
            meters: self.meters.under(&regime.policy, mode),
            name: PolicyName::of(&regime.policy),
            regime,
            overriding,
            mode,
        })
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.regime.policy
    }

    /// The mode in force.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// A buffer for bytes that a seam must hold beside a result.
    pub fn spool(&self) -> Spool {
        self.store.spool()
    }

    /// Records that a long-running seam has started.
    pub fn announce(&self) {
        self.record(ReceiptId::random(), &Event::Start);
    }

    /// Counts a request that a seam turned away before it became a call.
    pub fn count_refusal(&self, code: &'static str) {
        self.meters.count_refusal(code);
    }

    /// Counts a request on `route` that went to its upstream unread.
    pub fn count_uninspected(&self, route: &str) {
        self.meters.count_uninspected(route);
    }

    /// Expires old results, and fails if new ones could not be stored. Waits for the disk.
    pub fn tend(&self) -> Result<(), StoreError> {
        self.signer.key()?;
        self.record_issuer()?;
        self.store.tend(SystemTime::now())
    }

    /// The metrics, in Prometheus's text format. Waits for the disk.
    pub fn metrics(&self) -> String {
        let now = SystemTime::now();
        self.meters.render(&Census {
            store_bytes: self.tend().and_then(|()| self.store.bytes()).ok(),
            sessions: self.store.count_sessions(now).ok(),
            agents: self.store.count_agents(now).ok(),
            policy: self.policy(),
        })
    }

    /// The contents of the file `name` in the state directory, which is made with a fresh secret in it if
    /// there is none. Waits for the disk.
    pub fn generated_secret(&self, name: &str) -> Result<Vec<u8>, StoreError> {
        self.signer.generated(name)
    }

    /// Sets or clears a flag that a seam needs to outlive this process. Waits for the disk.
    pub fn set_flag(&self, key: &str, set: bool) {
        const LIFETIME: Duration = Duration::from_hours(7 * 24);
        let written = if set {
            self.store.draw(key, 1, LIFETIME, SystemTime::now()).map(drop)
        } else {
            self.store.reset(key)
        };
        if let Err(error) = written {
            tracing::error!(%error, "cannot write to the store");
        }
    }

    /// Whether that flag is known to be set. Waits for the disk.
    pub fn flag(&self, key: &str) -> bool {
        self.store.has_drawn(key, SystemTime::now()).unwrap_or(false)
    }

    /// Writes out the receipts that are waiting.
    pub fn flush(&self) {
        self.log.flush();
    }

    pub(crate) fn record_issuer(&self) -> Result<(), StoreError> {
        let mut unrecorded = self.unrecorded.lock();
        if let Some(Issuer { name, digest }) = &*unrecorded {
            self.store.set_issuer(name, &digest.to_string())?;
            *unrecorded = None;
        }
        Ok(())
    }

    pub(crate) fn record(&self, id: ReceiptId, event: &Event<'_>) {
        self.meters.observe(event);
        event.log(id);
        self.log.append(&Receipt::new(id, &self.name, self.mode, event));
    }

    /// Writes a receipt, and waits until it is on the disk.
    pub(crate) fn record_durably(&self, id: ReceiptId, event: &Event<'_>) -> std::io::Result<()> {
        self.log.commit(&Receipt::new(id, &self.name, self.mode, event))?;
        self.meters.observe(event);
        Ok(())
    }
}

/// The date in UTC, by which exemptions lapse.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}
