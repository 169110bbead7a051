//! One contract for both stores, and the tests that are particular to each.
//!
//! The tests of the shared store need `redis-server`, so they are ignored unless asked for, as
//! `tests/interop/run` does.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod cluster;
mod damage;
mod embedded;
mod fixture;
mod forms;
mod limits;
mod metadata;
mod results;
mod saved;
mod servers;
mod sessions;
mod spool;
mod valkey;

/// Runs each function, which takes a [`fixture::Fixture`], against every kind of store.
macro_rules! contract {
    ($($test:ident),+ $(,)?) => {
        crate::contract!(@on embedded [] $($test)+);
        crate::contract!(@on server [ignore = "needs redis-server"] $($test)+);
        crate::contract!(@on cluster [ignore = "needs redis-server"] $($test)+);
        crate::contract!(@on sentinel [ignore = "needs redis-server"] $($test)+);
    };
    (@on $store:ident $attribute:tt $($test:ident)+) => {
        mod $store {
            $(crate::contract!(@test $store $attribute $test);)+
        }
    };
    (@test $store:ident [$($attribute:meta)?] $test:ident) => {
        #[test]
        $(#[$attribute])?
        fn $test() {
            super::$test(&crate::fixture::Fixture::$store());
        }
    };
}
use contract;
