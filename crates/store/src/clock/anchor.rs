//! Ties the store's time to the machine's uptime. All times are milliseconds.

use serde::{Deserialize, Serialize};

/// A smaller step of the wall clock is not worth recording.
const MIN_JUMP: u64 = 60_000;

/// The machine's two clocks at one moment.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub(super) wall: i64,
    pub(super) uptime: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Anchor {
    boot_id: Option<String>,
    /// The store's time when the machine started.
    booted_at: i64,
    /// How far the wall clock is ahead of the store's time.
    skew: i64,
    /// The store's time when `skew` was measured.
    measured_at: i64,
}

impl Anchor {
    /// The anchor for a process that starts. Across a reboot only the wall clock can tell how much
    /// time has passed.
    pub(super) fn resume(saved: Option<&Self>, boot_id: Option<String>, reading: Reading) -> Self {
        let skew = match saved {
            Some(saved) if boot_id.is_some() && saved.boot_id == boot_id => return saved.clone(),
            // The wall clock is still ahead, unless that would make the store's time run backwards.
            Some(saved) if reading.wall.saturating_sub(saved.skew) >= saved.measured_at => {
                // If a clock that was behind has been corrected, its lag must not count as a pause.
                let is_corrected = saved.skew < 0 && reading.wall >= saved.measured_at;
                if is_corrected { 0 } else { saved.skew }
            }
            _ => 0,
        };
        let now = reading.wall.saturating_sub(skew);
        Self { boot_id, booted_at: now - reading.uptime, skew, measured_at: now }
    }

    pub(super) fn time(&self, reading: Reading) -> i64 {
        self.booted_at.saturating_add(reading.uptime)
    }

    /// Records a jump of the wall clock, and returns whether there was one.
    pub(super) fn note_jump(&mut self, reading: Reading) -> bool {
        let now = self.time(reading);
        let skew = reading.wall.saturating_sub(now);
        let has_jumped = skew.abs_diff(self.skew) >= MIN_JUMP;
        if has_jumped {
            (self.skew, self.measured_at) = (skew, now);
        }
        has_jumped
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400_000;

    fn at(wall_days: i64, uptime_days: i64) -> Reading {
        Reading { wall: wall_days * DAY, uptime: uptime_days * DAY }
    }

    /// A store that was first used on day 100, one day after the boot `a`.
    fn first() -> Anchor {
        Anchor::resume(None, Some("a".into()), at(100, 1))
    }

    /// The store's day for a process that starts in `boot`.
    fn day_at_start(saved: &Anchor, boot: &str, reading: Reading) -> i64 {
        Anchor::resume(Some(saved), Some(boot.into()), reading).time(reading) / DAY
    }

    #[test]
    fn within_a_boot_only_uptime_counts() {
        for wall in [0, 102, 105, 5000] {
            assert_eq!(first().time(at(wall, 3)), 102 * DAY);
            assert_eq!(day_at_start(&first(), "a", at(wall, 3)), 102);
            assert_eq!(first().note_jump(at(wall, 3)), wall != 102);
        }
    }

    #[test]
    fn the_time_that_a_machine_was_off_counts() {
        assert_eq!(day_at_start(&first(), "b", at(400, 0)), 400);
    }

    #[test]
    fn a_known_jump_is_discounted_after_a_reboot_until_the_clock_comes_back() {
        let mut anchor = first();
        assert!(anchor.note_jump(at(5002, 3)) && !anchor.note_jump(at(5003, 4)));
        assert_eq!(day_at_start(&anchor, "b", at(5010, 0)), 110);
        assert_eq!(day_at_start(&anchor, "b", at(110, 0)), 110);
    }

    #[test]
    fn a_clock_that_was_set_back_and_then_corrected_adds_no_time() {
        let mut anchor = first();
        anchor.note_jump(at(2, 3));
        assert_eq!([10, 110].map(|wall| day_at_start(&anchor, "b", at(wall, 0))), [110, 110]);
    }
}
