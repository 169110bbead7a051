//! The handle by which another thread stops a query.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// A flag that a query looks at as it works. Clones share it, and once set it stays set.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// An interrupt that nobody sets.
    pub(crate) fn never() -> &'static Self {
        static NEVER: LazyLock<Interrupt> = LazyLock::new(Interrupt::default);
        &NEVER
    }
}
