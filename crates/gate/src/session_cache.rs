//! The sessions that were used last, kept parsed.
//!
//! An entry serves only while the store's document is the very text that it was made from, so
//! another process's change is never missed.

use std::sync::Arc;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use weir_session::Session;
use weir_store::{SessionKey, StoreError};

/// The most bytes of documents that are kept. A parsed session takes about twice as much again.
const CAPACITY: usize = 4 * 1024 * 1024;

/// A shorter document is parsed in less time than it takes to read.
const MIN_BYTES: usize = 1024;

#[derive(Debug, Default)]
pub(crate) struct SessionCache(Mutex<Entries>);

#[derive(Debug, Default)]
struct Entries {
    /// The entry that was written longest ago comes first.
    by_key: LinkedHashMap<SessionKey, (String, Arc<Session>)>,
    bytes: usize,
}

impl SessionCache {
    /// The session in `document`, to be read.
    pub(crate) fn get(&self, key: &SessionKey, document: &str) -> Result<Arc<Session>, StoreError> {
        let cached_update = match self.0.lock().by_key.get(key) {
            Some((text, session)) if text == document => return Ok(Arc::clone(session)),
            entry => entry.map(|(_, session)| session.updated),
        };
        let session = Arc::new(parse(document)?);
        // A writer may have overtaken this reader.
        if cached_update <= Some(session.updated) {
            self.put(key, document, &session);
        }
        Ok(session)
    }

    /// The session in `document`, to be changed and then [put](Self::put) back.
    pub(crate) fn take(&self, key: &SessionKey, document: &str) -> Result<Session, StoreError> {
        let entry = self.0.lock().remove(key).filter(|(text, _)| text == document);
        entry.map_or_else(|| parse(document), |(_, session)| Ok(Arc::unwrap_or_clone(session)))
    }

    pub(crate) fn put(&self, key: &SessionKey, document: &str, session: &Arc<Session>) {
        if !(MIN_BYTES..=CAPACITY).contains(&document.len()) {
            return;
        }
        let mut entries = self.0.lock();
        entries.remove(key);
        entries.bytes += document.len();
        entries.by_key.insert(key.clone(), (document.to_owned(), Arc::clone(session)));
        while entries.bytes > CAPACITY
            && let Some((_, (oldest, _))) = entries.by_key.pop_front()
        {
            entries.bytes -= oldest.len();
        }
    }
}

impl Entries {
    fn remove(&mut self, key: &SessionKey) -> Option<(String, Arc<Session>)> {
        self.by_key.remove(key).inspect(|(document, _)| self.bytes -= document.len())
    }
}

pub(crate) fn parse(document: &str) -> Result<Session, StoreError> {
    serde_json::from_str(document).map_err(|error| StoreError::Damaged(error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(id: usize) -> SessionKey {
        SessionKey { caller: None, id: id.to_string() }
    }

    fn document(requests: u64, bytes: usize) -> String {
        format!(r#"{{"requests":{requests}}}{}"#, " ".repeat(bytes))
    }

    #[test]
    fn an_entry_serves_only_its_own_document() {
        let cache = SessionCache::default();
        let get = |requests| cache.get(&key(0), &document(requests, MIN_BYTES)).unwrap();
        assert!(Arc::ptr_eq(&get(1), &get(1)));
        assert_eq!(get(2).requests, 2);
        assert_eq!(cache.take(&key(0), &document(3, MIN_BYTES)).unwrap().requests, 3);
    }

    #[test]
    fn the_oldest_entries_make_room() {
        let cache = SessionCache::default();
        for id in 0..5 {
            cache.get(&key(id), &document(1, CAPACITY / 3)).unwrap();
        }
        assert!(cache.0.lock().by_key.keys().eq(&[key(3), key(4)]));
    }
}
