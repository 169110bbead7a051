//! Small facts about a conversation that a seam needs to outlive this process.

use std::collections::HashMap;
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
        self.put_all(caller, topic, [(subject, value)]);
    }

    /// As [`Self::put`] for each subject and value, in one call to the store.
    pub fn put_all<'s>(
        self,
        caller: Option<&str>,
        topic: &str,
        notes: impl IntoIterator<Item = (&'s str, &'s str)>,
    ) {
        let keyed = |(subject, value)| (key(caller, topic, subject), value);
        let notes: Vec<_> = notes.into_iter().map(keyed).collect();
        if !notes.is_empty() {
            log_failure("write to the store", self.0.set_values(&notes, self.0.now()));
        }
    }

    pub fn get(self, caller: Option<&str>, topic: &str, subject: &str) -> Option<String> {
        self.get_all(caller, topic, &[subject]).remove(subject)
    }

    /// The value of each of `subjects` that has one, in one call to the store.
    pub fn get_all<'s>(
        self,
        caller: Option<&str>,
        topic: &str,
        subjects: &[&'s str],
    ) -> HashMap<&'s str, String> {
        if subjects.is_empty() {
            return HashMap::new();
        }
        let keys: Vec<_> = subjects.iter().map(|subject| key(caller, topic, subject)).collect();
        let values = self.0.values(&keys, self.0.now()).unwrap_or_default();
        subjects
            .iter()
            .zip(values)
            .filter_map(|(&subject, value)| Some((subject, value?)))
            .collect()
    }

    pub fn set_flag(self, key: &str, set: bool) {
        let written = if set {
            self.0.try_increment(key, 1, FLAG_LIFETIME, self.0.now()).map(drop)
        } else {
            self.0.reset_count(key)
        };
        log_failure("write to the store", written);
    }

    /// Sets a flag until `lifetime` from now, and returns whether the store took it.
    pub fn renew_flag(self, key: &str, lifetime: Duration) -> bool {
        let set = |()| self.0.try_increment(key, 1, lifetime, self.0.now()).map(drop);
        let written = self.0.reset_count(key).and_then(set);
        let is_set = written.is_ok();
        log_failure("write to the store", written);
        is_set
    }

    pub fn flag(self, key: &str) -> bool {
        self.0.has_count(key, self.0.now()).unwrap_or(false)
    }
}

fn key(caller: Option<&str>, topic: &str, subject: &str) -> String {
    to_json(&(caller, topic, subject))
}
