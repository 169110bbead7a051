//! The pages that this process has lately sent to a model, so that an outage changes no history.

use std::sync::Arc;

use hashlink::LruCache;
use parking_lot::Mutex;

use weir_gate::Form;

/// The most bytes of pages that are kept.
const CAPACITY: usize = 16 * 1024 * 1024;

/// What an entry takes besides its page.
const OVERHEAD: usize = 1024;

/// A result that went unchanged needs no entry, since an outage leaves it unchanged.
#[derive(Debug)]
pub(crate) struct RecentForms(Mutex<Entries>);

#[derive(Debug)]
struct Entries {
    forms: LruCache<[u8; 32], Arc<Form>>,
    bytes: usize,
}

impl Default for RecentForms {
    fn default() -> Self {
        Self(Mutex::new(Entries { forms: LruCache::new_unbounded(), bytes: 0 }))
    }
}

impl RecentForms {
    /// `id` is that of the form's [key](weir_gate::FormKey::id).
    pub(crate) fn get(&self, id: [u8; 32]) -> Option<Arc<Form>> {
        self.0.lock().forms.get(&id).cloned()
    }

    /// Keeps `form` in place of those unused for longest, and hands it back.
    pub(crate) fn remember(&self, id: [u8; 32], form: Form) -> Arc<Form> {
        let form = Arc::new(form);
        if form.page().is_some() {
            let mut entries = self.0.lock();
            entries.bytes += size(&form);
            entries.bytes -= entries.forms.insert(id, Arc::clone(&form)).map_or(0, |it| size(&it));
            while entries.bytes > CAPACITY
                && let Some((_, oldest)) = entries.forms.remove_lru()
            {
                entries.bytes -= size(&oldest);
            }
        }
        form
    }
}

fn size(form: &Form) -> usize {
    form.page().map_or(0, str::len) + OVERHEAD
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_unused_for_longest_makes_room() {
        let json = format!(r#"{{"page":"{}"}}"#, "x".repeat(CAPACITY * 2 / 5));
        let recent = RecentForms::default();
        for number in [1, 2, 1, 3] {
            recent.remember([number; 32], Form::parse(json.clone(), false).unwrap());
        }
        assert_eq!([1, 2, 3].map(|number| recent.get([number; 32]).is_some()), [true, false, true]);
    }
}
