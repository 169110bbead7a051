//! Remembers that another process is stuck with a lock, so that calls do not each wait for it in turn.

use std::time::{Duration, Instant};

use rusqlite::ErrorCode;

use crate::StoreError;

/// How long to wait for another process's lock.
pub(super) const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// A lock that was last met this long ago has probably been released.
const FORGET_AFTER: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Debug, Default)]
pub(super) enum Stall {
    #[default]
    None,
    /// A lock was busy at this time. Calls try it without waiting.
    Busy(Instant),
    /// SQLite gave up on the WAL's index at this time. It retries that for ten seconds whatever its
    /// timeout is, so for a while calls do not try.
    WalIndex(Instant),
}

impl Stall {
    /// The stall that `error` shows, if it is about a lock.
    pub(super) fn after(error: &StoreError, now: Instant) -> Option<Self> {
        match error {
            StoreError::Locked => Some(Self::Busy(now)),
            StoreError::Database(cause) => match cause.sqlite_error_code()? {
                ErrorCode::DatabaseBusy => Some(Self::Busy(now)),
                ErrorCode::FileLockingProtocolFailed => Some(Self::WalIndex(now)),
                _ => None,
            },
            _ => None,
        }
    }

    /// How long a call may wait for a lock, or `None` if the call must fail at once.
    pub(super) fn timeout(self, now: Instant) -> Option<Duration> {
        match self {
            Self::WalIndex(at) if now < at + LOCK_TIMEOUT => None,
            Self::Busy(at) if now < at + FORGET_AFTER => Some(Duration::ZERO),
            _ => Some(LOCK_TIMEOUT),
        }
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::ffi;

    use super::*;

    #[test]
    fn only_the_first_call_waits_for_a_stuck_lock() {
        let sqlite = |code| rusqlite::Error::SqliteFailure(ffi::Error::new(code), None).into();
        let now = Instant::now();
        for (error, next) in [
            (StoreError::Locked, Some(Duration::ZERO)),
            (sqlite(ffi::SQLITE_BUSY), Some(Duration::ZERO)),
            (sqlite(ffi::SQLITE_PROTOCOL), None),
        ] {
            let stall = Stall::after(&error, now).unwrap();
            assert_eq!(stall.timeout(now), next, "{error}");
            assert_eq!(stall.timeout(now + FORGET_AFTER), Some(LOCK_TIMEOUT));
        }
        assert!(Stall::after(&sqlite(ffi::SQLITE_FULL), now).is_none());
    }
}
