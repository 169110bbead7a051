//! A model's turn: a sub-agent first waits for a slot, and every turn ends by recording its usage.

mod slot;
mod usage;

pub use self::slot::{SlotGrant, SlotGuard};
pub use self::usage::TurnGuard;
