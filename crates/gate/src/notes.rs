//! Small facts about a conversation that a seam needs to outlive this process.

use std::time::Duration;

use weir_store::Store;

use crate::blocking::Blocking;
use crate::gate::Gate;
use crate::{log_failure, to_json};

const FLAG_LIFETIME: Duration = Duration::from_hours(7 * 24);

/// Notes and flags. Losing one loosens no cap, so a failure of the store is only logged.
#[derive(Clone, Copy, Debug)]
pub struct Notes<'a>(&'a Store, Blocking);

impl Gate {
    pub fn notes(&self, io: Blocking) -> Notes<'_> {
        Notes(self.store(io), io)
    }
}

impl Notes<'_> {
    /// Keeps a short value for a caller, such as the tool that a call id stands for.
    pub fn put(self, caller: Option<&str>, topic: &str, subject: &str, value: &str) {
        let key = to_json(&(caller, topic, subject));
        log_failure("write to the store", self.0.set_value(&key, value, self.0.now()));
    }

    pub fn get(self, caller: Option<&str>, topic: &str, subject: &str) -> Option<String> {
        self.0.value(&to_json(&(caller, topic, subject)), self.0.now()).ok()?
    }

    pub fn set_flag(self, key: &str, set: bool) {
        let written = if set {
            self.0.try_increment(key, 1, FLAG_LIFETIME, self.0.now()).map(drop)
        } else {
            self.0.reset_count(key)
        };
        log_failure("write to the store", written);
    }

    pub fn flag(self, key: &str) -> bool {
        self.0.has_count(key, self.0.now()).unwrap_or(false)
    }
}
