//! What each mode does. Seams ask this table, and never compare modes themselves.

use weir_policy::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behavior {
    /// Results are decided, and sessions' rules are evaluated.
    pub applies_policy: bool,
    /// Messages may be changed, so a result is held until it is decided. Otherwise it streams.
    pub alters_traffic: bool,
    /// A message that Weir cannot read, hold or store is refused. Otherwise it passes, and is
    /// counted as uninspected.
    pub fails_closed: bool,
}

impl From<Mode> for Behavior {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::Off => Self { applies_policy: false, alters_traffic: false, fails_closed: false },
            Mode::Observe => {
                Self { applies_policy: true, alters_traffic: false, fails_closed: false }
            }
            Mode::Enforce => {
                Self { applies_policy: true, alters_traffic: true, fails_closed: true }
            }
        }
    }
}
