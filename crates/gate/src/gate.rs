//! The state that every service shares.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use parking_lot::Mutex;
use weir_events::{ModeSource, Recorder};
use weir_policy::{Mode, Policy, Terms};
use weir_store::{Spool, StateDir, Store, StoreError};

use crate::blocking::Blocking;
use crate::call::Admission;
use crate::config::{GateConfig, Issuer, Settings, Storage};
use crate::mode::{ModeOverride, ModeStatus};
use crate::session_cache::SessionCache;
use crate::token::Signer;

/// One policy in one mode. Neither ever changes, so a result is decided under the terms that its
/// call was admitted under. [`Control`](crate::Control) replaces the whole gate instead.
#[derive(Debug)]
pub struct Gate {
    pub(crate) config: GateConfig,
    pub(crate) mode_override: Option<ModeOverride>,
    mode: Mode,
    events: Recorder,
    shared: Arc<Shared>,
}

/// What a gate hands on to its successors.
#[derive(Debug)]
struct Shared {
    state_dir: StateDir,
    store: Store,
    signer: Signer,
    session_cache: SessionCache,
    /// The issuer that the store has yet to be told of. Sharing it keeps a call from before a reload
    /// from putting the earlier policy back.
    pending_issuer: Mutex<Option<Issuer>>,
}

impl Gate {
    /// Opens no database yet, so a result that fits costs little more than its receipt.
    pub fn new(settings: Settings, _: Blocking) -> Self {
        let Settings { config, state_dir, retention, storage, receipts } = settings;
        let store = storage.store(state_dir.clone(), retention);
        let secret = match storage {
            Storage::Embedded(secret) => secret,
            Storage::Shared(_, secret) => Some(secret),
        };
        let stored = ModeOverride::load(&store, config.policy.name()).inspect_err(|error| {
            tracing::warn!(%error, "cannot tell whether the mode has been overridden");
        });
        let mode_override = stored.unwrap_or_default().into_override();
        let mode = mode_in_force(&config, mode_override.as_ref());
        let shared = Arc::new(Shared {
            state_dir: state_dir.clone(),
            store,
            signer: Signer::new(secret, state_dir),
            session_cache: SessionCache::default(),
            pending_issuer: Mutex::new(Some(config.issuer.clone())),
        });
        let events = Recorder::new(receipts, &config.policy, mode);
        Self { config, mode_override, mode, events, shared }
    }

    /// A gate with the same store and sinks.
    pub(crate) fn successor(&self, config: GateConfig, set: Option<ModeOverride>) -> Arc<Self> {
        let mode = mode_in_force(&config, set.as_ref());
        let (events, shared) = (self.events.under(&config.policy, mode), Arc::clone(&self.shared));
        Arc::new(Self { config, mode_override: set, mode, events, shared })
    }

    pub fn config(&self) -> &GateConfig {
        &self.config
    }

    pub fn policy(&self) -> &Policy {
        &self.config.policy
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Whether the query `ask` is on offer, for the results that no rule keeps from the model.
    pub fn offers_ask(&self) -> bool {
        self.policy().has_extraction() && self.config.extractor.is_some()
    }

    pub fn mode_status(&self) -> ModeStatus {
        let source = match (&self.mode_override, self.config.mode) {
            (Some(_), _) => ModeSource::Override,
            (None, Some(_)) => ModeSource::Setting,
            (None, None) => ModeSource::Policy,
        };
        let (reason, since) = self.mode_override.clone().map(|set| (set.reason, set.since)).unzip();
        let fallback = self.mode_override.as_ref().map(|_| mode_in_force(&self.config, None));
        let policy = self.policy().into();
        ModeStatus { mode: self.mode, source, reason, since, fallback, policy }
    }

    pub fn state_dir(&self) -> &StateDir {
        &self.shared.state_dir
    }

    pub fn events(&self) -> &Recorder {
        &self.events
    }

    /// An empty buffer within the memory and the disk that all bodies share.
    pub fn spool(&self) -> Spool {
        self.shared.store.spool()
    }

    /// The policy's terms for a call, with the cap scaled to its agent's level.
    pub fn terms(&self, Admission { call, level, .. }: &Admission) -> Terms<'_> {
        let mut terms = self.policy().terms(&call.route, call.tool());
        if let Some((level, context)) = level.zip(self.policy().context()) {
            terms.initial = level.scale(terms.initial, &context);
        }
        terms
    }

    pub(crate) fn store(&self, _: Blocking) -> &Store {
        &self.shared.store
    }

    pub(crate) fn session_cache(&self) -> &SessionCache {
        &self.shared.session_cache
    }

    pub(crate) fn signer(&self, _: Blocking) -> &Signer {
        &self.shared.signer
    }

    /// Has the next [`Self::record_issuer`] tell the store of this gate's issuer.
    pub(crate) fn renew_issuer(&self) {
        *self.shared.pending_issuer.lock() = Some(self.config.issuer.clone());
    }

    pub(crate) fn record_issuer(&self, io: Blocking) -> Result<(), StoreError> {
        let mut pending = self.shared.pending_issuer.lock();
        if let Some(Issuer { name, digest }) = &*pending {
            self.store(io).set_issuer(name, &digest.to_string())?;
            *pending = None;
        }
        Ok(())
    }
}

fn mode_in_force(config: &GateConfig, mode_override: Option<&ModeOverride>) -> Mode {
    mode_override.map(|set| set.mode).or(config.mode).unwrap_or(config.policy.mode())
}

/// The date in UTC, by which exemptions lapse.
pub fn today() -> Date {
    Offset::UTC.to_datetime(Timestamp::now()).date()
}
