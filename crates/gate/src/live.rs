//! The gate of a long-running process, whose mode and policy can change under load.

use std::io;
use std::sync::Arc;

use arc_swap::ArcSwap;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use weir_policy::{Digest, Mode};
use weir_store::StoreError;

use crate::gate::Gate;
use crate::mode::{ModeSource, Override, Stored};
use crate::receipt::{Event, ReceiptId};
use crate::settings::Regime;

/// A reason goes into a receipt, so it is bounded.
const LONGEST_REASON: usize = 1024;

/// Holds the gate in force. Every change waits for the disk, and none holds up a call.
#[derive(Debug)]
pub struct LiveGate {
    current: ArcSwap<Gate>,
    /// Keeps each change's receipt true of the gate before it.
    changing: Mutex<()>,
}

/// Why the mode is as it was.
#[derive(Debug, thiserror::Error)]
pub enum ModeError {
    /// The reason is blank, or too long.
    #[error("a change of mode needs a reason, of at most {LONGEST_REASON} bytes")]
    Reason,
    /// The override could not be stored.
    #[error("the mode cannot be stored: {0}")]
    Store(#[from] StoreError),
    /// The receipt could not be written.
    #[error("the receipt of the change cannot be written: {0}")]
    Receipt(io::Error),
}

/// Why a reload left the policy as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ReloadError {
    /// A file cannot be read, or something in it is wrong.
    Invalid,
    /// The policy has changed, and nothing pins it.
    Unpinned,
    /// The pin names another digest than the policy's.
    PinMismatch,
}

#[derive(Serialize)]
pub(crate) struct ModeEvent<'a> {
    from: Mode,
    to: Mode,
    reason: &'a str,
    prior_digest: &'a Digest,
    source: ModeSource,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub(crate) struct PolicyEvent {
    pub(crate) outcome: &'static str,
    reason: Option<ReloadError>,
    prior_digest: Digest,
    offered_digest: Option<Digest>,
}

impl PolicyEvent {
    pub(crate) const LOADED: &str = "loaded";
    pub(crate) const REFUSED: &str = "refused";
}

impl LiveGate {
    /// Starts with `gate`.
    pub fn new(gate: Arc<Gate>) -> Arc<Self> {
        Arc::new(Self { current: ArcSwap::new(gate), changing: Mutex::default() })
    }

    /// The gate for a call that starts now.
    pub fn current(&self) -> Arc<Gate> {
        self.current.load_full()
    }

    /// Overrides the mode, or clears the override, for every process that shares the store and the
    /// policy's name. Success means that the change and its receipt are both on the disk.
    pub fn set_mode(&self, mode: Option<Mode>, reason: &str) -> Result<ReceiptId, ModeError> {
        let reason = reason.trim();
        if reason.is_empty() || reason.len() > LONGEST_REASON {
            return Err(ModeError::Reason);
        }
        let _alone = self.changing.lock();
        let overriding =
            mode.map(|mode| Override { mode, reason: reason.to_owned(), since: Timestamp::now() });
        let (before, receipt) = (self.current(), ReceiptId::random());
        let after = before.successor(before.regime.clone(), overriding);
        after.store_override()?;
        if let Err(error) = after.record_durably(receipt, &mode_event(&before, &after, reason)) {
            before.store_override()?;
            return Err(ModeError::Receipt(error));
        }
        self.current.store(after);
        Ok(receipt)
    }

    /// Takes up an override that another process has set or cleared, and says whether there was one.
    /// While the store fails, the mode stays as it is.
    pub fn follow_mode(&self) -> bool {
        let _alone = self.changing.lock();
        let before = self.current();
        let overriding = match Override::stored(&before.store, before.policy()) {
            // A server that restarted empty must not undo a rollback.
            Ok(Stored::Nothing) if before.overriding.is_some() => {
                if let Err(error) = before.store_override() {
                    tracing::debug!(%error, "cannot store the mode again");
                }
                return false;
            }
            Ok(stored) => stored.into_override(),
            Err(_) => return false,
        };
        if overriding == before.overriding {
            return false;
        }
        let after = before.successor(before.regime.clone(), overriding);
        self.install(&before, after, "the override was cleared");
        true
    }

    /// Whether the policy of `regime` may take the place of the one in force. A policy that nothing
    /// pins may be within an agent's reach, so it changes only with a restart.
    pub fn vet(&self, regime: &Regime, pin: Option<Digest>) -> Result<(), ReloadError> {
        match (pin, regime.policy.digest()) {
            (Some(pin), offered) if pin != *offered => Err(ReloadError::PinMismatch),
            (None, offered) if offered != self.current().policy().digest() => {
                Err(ReloadError::Unpinned)
            }
            _ => Ok(()),
        }
    }

    /// Puts a [vetted](Self::vet) regime in force.
    pub fn adopt(&self, regime: Regime) {
        let _alone = self.changing.lock();
        let before = self.current();
        let overriding = if regime.policy.name() == before.policy().name() {
            before.overriding.clone()
        } else {
            Override::stored(&before.store, &regime.policy).unwrap_or_default().into_override()
        };
        let after = before.successor(regime, overriding);
        *after.unrecorded.lock() = Some(after.regime.issuer.clone());
        if let Err(error) = after.record_issuer() {
            tracing::error!(%error, "cannot write to the store");
        }
        let (prior_digest, outcome) = (*before.policy().digest(), PolicyEvent::LOADED);
        let event = PolicyEvent { outcome, reason: None, prior_digest, offered_digest: None };
        after.record(ReceiptId::random(), &Event::Policy(event));
        self.install(&before, after, "a reload changed it");
    }

    /// Records that a reload was refused.
    pub fn reject(&self, reason: ReloadError, offered_digest: Option<Digest>) {
        let gate = self.current();
        let (prior_digest, outcome) = (*gate.policy().digest(), PolicyEvent::REFUSED);
        let event = PolicyEvent { outcome, reason: Some(reason), prior_digest, offered_digest };
        gate.record(ReceiptId::random(), &Event::Policy(event));
    }

    /// `otherwise` is the reason for a new mode that no override explains.
    fn install(&self, before: &Gate, after: Arc<Gate>, otherwise: &str) {
        if after.mode != before.mode {
            let reason = after.overriding.as_ref().map_or(otherwise, |set| &set.reason);
            after.record(ReceiptId::random(), &mode_event(before, &after, reason));
        }
        self.current.store(after);
    }
}

fn mode_event<'a>(before: &'a Gate, after: &Gate, reason: &'a str) -> Event<'a> {
    Event::Mode(ModeEvent {
        from: before.mode,
        to: after.mode,
        reason,
        prior_digest: before.policy().digest(),
        source: after.standing().source,
    })
}
