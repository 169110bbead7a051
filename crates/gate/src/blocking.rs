//! Makes "this call may block" part of a function's signature.

use std::marker::PhantomData;

/// Proof that the current thread may wait for the disk or the network.
///
/// Every way to the store takes one. The token is not `Send`, so a spawned future cannot hold it
/// across an `.await`, and async code gets one only inside a closure that the pipeline runs on its
/// blocking pool.
#[derive(Clone, Copy, Debug)]
pub struct Blocking(PhantomData<*const ()>);

impl Blocking {
    /// Declares that this thread runs no async tasks. Clippy flags each call, so each has a reason.
    pub fn assume() -> Self {
        Self(PhantomData)
    }
}
