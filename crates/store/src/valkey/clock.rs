//! The server's time, which all replicas share, so that one with a wrong clock expires nothing.

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::keys::META;
use super::pool::Pool;
use super::script::script;
use crate::clock::uptime;

/// How long this machine's uptime carries the server's time forward.
const SAMPLE_LIFETIME: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub(super) struct ServerClock(Mutex<Option<Sample>>);

#[derive(Clone, Copy, Debug)]
struct Sample {
    time: SystemTime,
    uptime: Duration,
}

impl ServerClock {
    /// This machine's own time stands in until the server has given one.
    pub(super) fn now(&self, pool: &Pool) -> SystemTime {
        let mut sample = *self.0.lock();
        if sample.is_none_or(|sample| sample.age() >= SAMPLE_LIFETIME)
            && let Ok(time) =
                pool.run::<Option<(u64, u64)>>(script!("server/time").call(META, None::<u8>))
        {
            let time = time.map_or_else(SystemTime::now, |(seconds, micros)| {
                SystemTime::UNIX_EPOCH
                    + Duration::from_secs(seconds)
                    + Duration::from_micros(micros)
            });
            sample = Some(Sample { time, uptime: uptime() });
            *self.0.lock() = sample;
        }
        sample.map_or_else(SystemTime::now, |sample| sample.time + sample.age())
    }
}

impl Sample {
    fn age(self) -> Duration {
        uptime().saturating_sub(self.uptime)
    }
}
