//! One contract for both stores, and the tests that are particular to each.
//!
//! The tests of the shared store need `redis-server`, so they are ignored unless asked for, as
//! `tests/interop/run` does.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod damage;
mod embedded;
mod fixture;
mod metadata;
mod results;
mod saved;
mod sessions;
mod spool;
mod valkey;

/// Runs each function, which takes a [`fixture::Fixture`], against both stores.
macro_rules! contract {
    ($($test:ident),+ $(,)?) => {
        mod embedded {
            $(#[test]
            fn $test() {
                super::$test(&crate::fixture::Fixture::embedded());
            })+
        }

        mod valkey {
            $(#[test]
            #[ignore = "needs redis-server"]
            fn $test() {
                super::$test(&crate::fixture::Fixture::valkey());
            })+
        }
    };
}
use contract;
