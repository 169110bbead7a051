//! What Weir has learned about a server, which outlasts any one conversation with it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hashlink::LruCache;
use parking_lot::Mutex;
use weir_hash::sha256;
use weir_json::Span;
use weir_pipeline::Admission;
use weir_wire::mcp::{FALLBACK_NAME, Mirrors, READ_MORE};

use super::live_tokens::LiveTokens;
use super::task::Task;

/// The most tools, tasks and unfinished calls, of each, that are remembered. Forgetting one loosens no cap.
const MAX_ENTRIES: usize = 4096;

#[derive(Debug)]
pub(super) struct ServerState {
    pub(super) route: String,
    /// List tools as `enforce` does, whatever the mode.
    pub(super) announce: bool,
    pub(super) live_tokens: LiveTokens,
    has_listed: AtomicBool,
    defines_read_more: AtomicBool,
    gives_empty_cursors: AtomicBool,
    mirrors: Mutex<LruCache<String, Mirrors>>,
    /// The calls that wait for a further round, by their `requestState`.
    unfinished: Mutex<LruCache<[u8; 32], Admission>>,
    tasks: Mutex<LruCache<[u8; 32], Arc<Task>>>,
}

impl ServerState {
    pub(super) fn new(route: String, announce: bool) -> Self {
        Self {
            live_tokens: LiveTokens::new(route.clone()),
            route,
            announce,
            has_listed: AtomicBool::new(false),
            defines_read_more: AtomicBool::new(false),
            gives_empty_cursors: AtomicBool::new(false),
            mirrors: Mutex::new(LruCache::new(MAX_ENTRIES)),
            unfinished: Mutex::new(LruCache::new(MAX_ENTRIES)),
            tasks: Mutex::new(LruCache::new(MAX_ENTRIES)),
        }
    }

    /// The name under which Weir offers `read_more`.
    pub(super) fn read_more_name(&self) -> &'static str {
        if self.defines_read_more.load(Ordering::Relaxed) { FALLBACK_NAME } else { READ_MORE }
    }

    /// Records a listed tool, and returns whether that tool has just taken the name of Weir's `read_more`.
    pub(super) fn record_tool(&self, name: &str, mirrors: Mirrors) -> bool {
        self.mirrors.lock().insert(name.to_owned(), mirrors);
        name == READ_MORE && !self.defines_read_more.swap(true, Ordering::Relaxed)
    }

    /// Whether Weir has seen which tools the server has.
    pub(super) fn has_listed(&self) -> bool {
        self.has_listed.load(Ordering::Relaxed)
    }

    pub(super) fn mark_listed(&self) {
        self.has_listed.store(true, Ordering::Relaxed);
    }

    pub(super) fn record_cursor(&self, is_empty: bool) {
        self.gives_empty_cursors.fetch_or(is_empty, Ordering::Relaxed);
    }

    /// A server may issue an empty cursor, but clients also send one to ask for the first page.
    pub(super) fn is_first_page(&self, cursor: Option<Span<'_>>) -> bool {
        cursor
            .is_none_or(|cursor| cursor.is("") && !self.gives_empty_cursors.load(Ordering::Relaxed))
    }

    pub(super) fn mirrors(&self, tool: &str) -> Option<Mirrors> {
        self.mirrors.lock().get(tool).cloned()
    }

    pub(super) fn keep_round(&self, caller: Option<&str>, state: &str, admission: Admission) {
        self.unfinished.lock().insert(key(caller, state), admission);
    }

    /// A state serves only once, so that one exempt call cannot be made into many.
    pub(super) fn take_round(&self, caller: Option<&str>, state: &str) -> Option<Admission> {
        self.unfinished.lock().remove(&key(caller, state))
    }

    pub(super) fn keep_task(&self, caller: Option<&str>, id: &str, task: Task) -> Arc<Task> {
        let task = Arc::new(task);
        self.tasks.lock().insert(key(caller, id), Arc::clone(&task));
        task
    }

    pub(super) fn task(&self, caller: Option<&str>, id: &str) -> Option<Arc<Task>> {
        self.tasks.lock().get(&key(caller, id)).cloned()
    }
}

/// Hashes a task's id or a request's state, which may be of any size.
fn key(caller: Option<&str>, handle: &str) -> [u8; 32] {
    sha256(format!("{caller:?} {handle}"))
}
