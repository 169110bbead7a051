//! What every ticket and every read shares.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};
use weir_policy::{Digest, Mode, Policy};
use weir_store::{Retention, Spool, StateDir, Store, StoreError};

use crate::delegation::Listener;
use crate::metrics::{Census, Metrics};
use crate::models::{Model, Models};
use crate::receipt::{Event, Receipt, ReceiptId};
use crate::receipt_log::{Destination, ReceiptLog};
use crate::token::{Secret, Signer};

/// Everything that a gate is made from.
#[derive(Debug)]
pub struct Settings {
    /// The policy in force.
    pub policy: Policy,
    /// The mode in force.
    pub mode: Mode,
    /// Who issues the tokens.
    pub issuer: Issuer,
    /// Where results are stored.
    pub state_dir: StateDir,
    /// How many, and for how long.
    pub retention: Retention,
    /// The most bytes to read of one result.
    pub result_bytes: u64,
    /// Signs tokens. Without one, the state directory's is used.
    pub secret: Option<Secret>,
    /// Windows and prices, ahead of the shipped windows.
    pub models: Vec<Model>,
    /// Where receipts go.
    pub receipts: Destination,
}

/// Lets a reader that has no policy of its own see whether a token's has been replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Issuer {
    /// Stays the same when the issuer restarts or changes its policy.
    pub name: String,
    /// The digest of the policy that it loaded, before flags derived another from it.
    pub digest: Digest,
}

/// The one place where budgets are decided.
#[derive(Debug)]
pub struct Gate {
    pub(crate) policy: Policy,
    pub(crate) mode: Mode,
    pub(crate) issuer: Issuer,
    pub(crate) store: Store,
    pub(crate) signer: Signer,
    pub(crate) result_bytes: u64,
    pub(crate) models: Models,
    pub(crate) listener: OnceLock<Listener>,
    issuer_recorded: AtomicBool,
    metrics: Metrics,
    log: ReceiptLog,
}

impl Gate {
    /// Opens nothing yet, so a result that fits costs no disk access beyond its receipt.
    pub fn new(settings: Settings) -> Arc<Self> {
        let Settings {
            policy,
            mode,
            issuer,
            state_dir,
            retention,
            result_bytes,
            secret,
            models,
            receipts,
        } = settings;
        let metrics = Metrics::new(&policy, mode);
        Arc::new(Self {
            log: ReceiptLog::start(receipts, metrics.dropped_receipts()),
            signer: Signer::new(secret, state_dir.clone()),
            store: Store::new(state_dir, retention),
            models: Models(models),
            listener: OnceLock::new(),
            issuer_recorded: AtomicBool::new(false),
            policy,
            mode,
            issuer,
            result_bytes,
            metrics,
        })
    }

    /// The policy in force.
    pub fn policy(&self) -> &Policy {
        &self.policy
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
        self.metrics.count_refusal(code);
    }

    /// Counts a request on `route` that went to its upstream unread.
    pub fn count_uninspected(&self, route: &str) {
        self.metrics.count_uninspected(route);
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
        self.metrics.render(&Census {
            store_bytes: self.store.bytes().ok(),
            sessions: self.store.count_sessions(now).ok(),
            agents: self.store.count_agents(now).ok(),
            exemptions: self.policy.active_exemptions(today()),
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
        if !self.issuer_recorded.load(Ordering::Relaxed) {
            self.store.set_issuer(&self.issuer.name, &self.issuer.digest.to_string())?;
            self.issuer_recorded.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub(crate) fn record(&self, id: ReceiptId, event: &Event<'_>) {
        self.metrics.observe(event);
        self.log.append(&Receipt::new(id, &self.policy, self.mode, event));
    }
}

/// The date in UTC, by which exemptions lapse.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}
