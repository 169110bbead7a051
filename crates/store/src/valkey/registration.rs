//! Checks that a store is one that this process may use, and notices when it has been emptied.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use redis::Value;

use super::keys::{META, Partitions};
use super::script::{Command, script};
use crate::error::{Result, StoreError};

/// The version of the keys that `keys.rs` describes. A store in format 1 keeps that format, so that
/// replicas of both releases can share it, until an operator migrates it.
pub(super) const FORMAT: u32 = 2;

pub(super) struct Registration {
    signer: String,
    partitions: Partitions,
    /// The format that the store last had, or 0.
    format: AtomicU32,
    /// The id that each partition last had.
    ids: Mutex<Vec<Option<String>>>,
    resets: AtomicU64,
}

impl Registration {
    pub(super) fn new(signer: String, partitions: Partitions) -> Self {
        let ids = Mutex::new(vec![None; partitions.iter().len()]);
        Self { signer, partitions, format: AtomicU32::new(0), ids, resets: AtomicU64::new(0) }
    }

    pub(super) fn format(&self) -> u32 {
        self.format.load(Relaxed)
    }

    pub(super) fn resets(&self) -> u64 {
        self.resets.load(Relaxed)
    }

    /// The commands whose replies [`Self::check`] takes.
    pub(super) fn commands(&self) -> Vec<Command> {
        let (register, id) = (script!("server/register"), rand::random::<u64>());
        let partitions = self.partitions.iter().map(|it| register.call(it.meta(), ("id", id)));
        partitions
            .chain([register.call(META, ("format", FORMAT, "signer", &self.signer))])
            .collect()
    }

    pub(super) fn check(&self, mut replies: Vec<Value>) -> Result<()> {
        let (format, signer): (Option<u32>, Option<String>) =
            redis::from_redis_value(replies.pop().unwrap_or_default())?;
        let mut is_reset = false;
        for (known, reply) in self.ids.lock().iter_mut().zip(replies) {
            let (id,): (Option<String>,) = redis::from_redis_value(reply)?;
            is_reset |= known.is_some() && *known != id;
            *known = id;
        }
        if is_reset {
            self.resets.fetch_add(1, Relaxed);
            tracing::warn!(
                "the store came back empty, in whole or in part, so its tokens, first forms and \
                 sessions are lost; give its servers `appendonly yes`, or replicas"
            );
        }
        match (format, signer) {
            (Some(found), _) if found > FORMAT => {
                Err(StoreError::NewerFormat { found, supported: FORMAT })
            }
            (_, Some(signer)) if signer != self.signer => Err(StoreError::ForeignSecret),
            (Some(format), Some(_)) => {
                self.format.store(format, Relaxed);
                Ok(())
            }
            _ => Err(StoreError::Server("it is empty, and takes no writes".to_owned())),
        }
    }
}
