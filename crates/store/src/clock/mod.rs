//! The time by which a state directory's entries expire. It follows the machine's uptime, so that
//! setting the wall clock neither sweeps the store nor keeps anything for longer.

mod anchor;

use std::fs;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};

use self::anchor::{Anchor, Reading};
use crate::{StateDir, millis};

const FILE: &str = "clock";

#[derive(Debug)]
pub(crate) struct Clock {
    dir: StateDir,
    anchor: Mutex<Option<Anchor>>,
}

impl Clock {
    pub(crate) fn new(dir: StateDir) -> Self {
        Self { dir, anchor: Mutex::new(None) }
    }

    pub(crate) fn now(&self) -> SystemTime {
        let mut slot = self.anchor.lock();
        let uptime = i64::try_from(uptime().as_millis()).unwrap_or_default();
        let reading = Reading { wall: millis(SystemTime::now()), uptime };
        let anchor = slot.get_or_insert_with(|| self.load(reading));
        if anchor.note_jump(reading) {
            tracing::warn!(
                "the system's clock has jumped; the store expires entries by elapsed time"
            );
            self.save(anchor);
        }
        SystemTime::UNIX_EPOCH + Duration::from_millis(anchor.time(reading).try_into().unwrap_or(0))
    }

    fn load(&self, reading: Reading) -> Anchor {
        let json = self.dir.read(FILE).ok().flatten();
        let saved: Option<Anchor> = json.and_then(|json| serde_json::from_slice(&json).ok());
        let anchor = Anchor::resume(saved.as_ref(), boot_id(), reading);
        if saved.as_ref() != Some(&anchor) {
            self.save(&anchor);
        }
        anchor
    }

    /// Without the file, the next process starts from the wall clock.
    fn save(&self, anchor: &Anchor) {
        let json = serde_json::to_vec(anchor).expect("an anchor is plain data");
        if let Err(error) = self.dir.replace(FILE, &json) {
            tracing::debug!(%error, "cannot save the store's clock");
        }
    }
}

/// The time since the machine started, including any that it spent asleep.
pub(crate) fn uptime() -> Duration {
    #[cfg(target_os = "linux")]
    const CLOCK: ClockId = ClockId::Boottime;
    #[cfg(not(target_os = "linux"))]
    const CLOCK: ClockId = ClockId::Monotonic;
    clock_gettime(CLOCK).try_into().unwrap_or_default()
}

/// Processes that have the same id count their uptime from the same moment. Only Linux gives one.
fn boot_id() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    let offsets = fs::read_to_string("/proc/self/timens_offsets").unwrap_or_default();
    Some(boot.split_whitespace().chain(offsets.split_whitespace()).collect::<Vec<_>>().join(" "))
}
