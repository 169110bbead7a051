//! The operator's service: the mode and reloads. `upkeep` adds the store's upkeep and the metrics.

mod upkeep;

use std::io;
use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use parking_lot::Mutex;
use weir_events::{Event, ModeEvent, PolicyEvent, ReceiptId, ReloadError};
use weir_policy::{Digest, Mode};
use weir_store::StoreError;

use self::upkeep::Checked;
use crate::blocking::Blocking;
use crate::config::GateConfig;
use crate::gate::Gate;
use crate::mode::{ModeOverride, StoredOverride};
use crate::{log_failure, to_json};

/// The reason for a change of mode goes into a receipt, so it is bounded.
const MAX_REASON_BYTES: usize = 1024;

/// Holds the gate in force, and replaces it without holding up any call.
#[derive(Debug)]
pub struct Control {
    current: ArcSwap<Gate>,
    /// Serialises changes, so that each receipt names the gate that it really replaced.
    changing: Mutex<()>,
    checked: Mutex<Checked>,
}

/// Why the mode could not be changed.
#[derive(Debug, thiserror::Error)]
pub enum ModeError {
    #[error("a change of mode needs a reason, of at most {MAX_REASON_BYTES} bytes")]
    Reason,
    #[error("the mode cannot be stored: {0}")]
    Store(#[from] StoreError),
    #[error("the receipt of the change cannot be written: {0}")]
    Receipt(io::Error),
}

impl Control {
    pub fn new(gate: Gate) -> Self {
        Self {
            current: ArcSwap::from_pointee(gate),
            changing: Mutex::default(),
            checked: Mutex::default(),
        }
    }

    /// The gate for a call that starts now.
    pub fn current(&self) -> Arc<Gate> {
        self.current.load_full()
    }

    /// Overrides the mode, or clears the override, for every process that shares the store and the
    /// policy's name. Success means that the change and its receipt are both on the disk.
    pub fn set_mode(
        &self,
        io: Blocking,
        mode: Option<Mode>,
        reason: &str,
    ) -> Result<ReceiptId, ModeError> {
        let reason = reason.trim();
        if reason.is_empty() || reason.len() > MAX_REASON_BYTES {
            return Err(ModeError::Reason);
        }
        let _changing = self.changing.lock();
        let since = Timestamp::now();
        let set = mode.map(|mode| ModeOverride { mode, reason: reason.to_owned(), since });
        let before = self.current();
        let after = before.successor(before.config.clone(), set);
        store_override(&after, io)?;
        let recorded = after.events().record_durably(mode_event(&before, &after, reason));
        match recorded {
            Ok(_) => self.current.store(after),
            Err(_) => store_override(&before, io)?,
        }
        recorded.map_err(ModeError::Receipt)
    }

    /// Takes up an override that another process has set or cleared, and says whether there was one.
    /// While the store fails, the mode stays as it is.
    pub fn follow_mode(&self, io: Blocking) -> bool {
        let _changing = self.changing.lock();
        let before = self.current();
        let set = match ModeOverride::load(before.store(io), before.policy().name()) {
            // A server that restarted empty must not undo a rollback.
            Ok(StoredOverride::Missing) if before.mode_override.is_some() => {
                if let Err(error) = store_override(&before, io) {
                    tracing::debug!(%error, "cannot store the mode again");
                }
                return false;
            }
            Ok(stored) => stored.into_override(),
            Err(_) => return false,
        };
        let has_changed = set != before.mode_override;
        if has_changed {
            let after = before.successor(before.config.clone(), set);
            self.install(&before, after, "the override was cleared");
        }
        has_changed
    }

    /// Checks that the policy in `config` may replace the one in force. An agent may be able to edit
    /// a policy that nothing pins, so such a policy changes only with a restart.
    pub fn check_pin(&self, config: &GateConfig, pin: Option<Digest>) -> Result<(), ReloadError> {
        match (pin, config.policy.base_digest()) {
            (Some(pin), offered) if pin != *offered => Err(ReloadError::PinMismatch),
            (None, offered) if offered != self.current().policy().base_digest() => {
                Err(ReloadError::Unpinned)
            }
            _ => Ok(()),
        }
    }

    /// Puts a config in force that has passed [`Self::check_pin`].
    pub fn reload(&self, io: Blocking, config: GateConfig) {
        let _changing = self.changing.lock();
        let before = self.current();
        let set = if config.policy.name() == before.policy().name() {
            before.mode_override.clone()
        } else {
            ModeOverride::load(before.store(io), config.policy.name())
                .unwrap_or_default()
                .into_override()
        };
        let after = before.successor(config, set);
        after.renew_issuer();
        log_failure("write to the store", after.record_issuer(io));
        after.events().record(Event::Policy(PolicyEvent::loaded(*before.policy().digest())));
        self.install(&before, after, "a reload changed it");
    }

    pub fn record_failed_reload(&self, reason: ReloadError, offered: Option<Digest>) {
        let gate = self.current();
        let event = PolicyEvent::refused(reason, *gate.policy().digest(), offered);
        gate.events().record(Event::Policy(event));
    }

    /// The secret in the state directory's file `name`, which is generated on first use.
    pub fn generated_secret(&self, io: Blocking, name: &str) -> Result<Vec<u8>, StoreError> {
        self.current().signer(io).generated(name)
    }

    /// `default_reason` explains a new mode that no override accounts for.
    fn install(&self, before: &Gate, after: Arc<Gate>, default_reason: &str) {
        if after.mode() != before.mode() {
            let reason = after.mode_override.as_ref().map_or(default_reason, |set| &set.reason);
            after.events().record(mode_event(before, &after, reason));
        }
        self.current.store(after);
    }
}

fn store_override(gate: &Gate, io: Blocking) -> Result<(), StoreError> {
    gate.store(io).set_mode(gate.policy().name(), to_json(&gate.mode_override).as_bytes())
}

fn mode_event(before: &Gate, after: &Gate, reason: &str) -> Event {
    Event::Mode(ModeEvent {
        from: before.mode(),
        to: after.mode(),
        reason: reason.to_owned(),
        prior_digest: *before.policy().digest(),
        source: after.mode_status().source,
    })
}
