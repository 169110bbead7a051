//! The state of one conversation: which requests await which replies.

use std::sync::Arc;

use hashlink::LruCache;
use parking_lot::Mutex;
use weir_gate::{Admission, LiveGate, Reason, Seam, Ticket};
use weir_policy::Mode;
use weir_wire::mcp::{Id, IdScanner, RpcError, TOOLS_CHANGED};

use super::memory::Memory;
use crate::problem::Problem;
use crate::sender::Sender;

/// The most requests that are remembered. A reply to a forgotten one is still held to the default.
const REMEMBERED: usize = 4096;

#[derive(Debug)]
pub(super) struct Relay {
    pub(super) live: Arc<LiveGate>,
    pub(super) memory: Arc<Memory>,
    /// Who opened the conversation, for results that no known request accounts for.
    pub(super) opener: Sender,
    /// Names the conversation in the store, if it can outlive this process.
    flag: Option<String>,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    waiting: LruCache<Id, Waiting>,
    /// Answered or cancelled, but a resumed stream may still bring the reply.
    settled: LruCache<Id, Asked>,
    /// The client's latest list of tools lacked Weir's changes. None until that is looked up.
    lists_plain: Option<bool>,
    told_to_list: bool,
}

/// A request that the server has yet to answer.
#[derive(Debug)]
pub(super) struct Waiting {
    pub(super) asked: Asked,
    pub(super) ticket: Option<Ticket>,
    /// Weir's own replies to the same batch, which travel with this one's.
    pub(super) companions: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Asked {
    /// Something whose reply a model reads.
    Call(Admission),
    /// The outcome of this task, as the reply itself.
    TaskResult(String),
    /// The state of a task, which holds its outcome once there is one.
    Task,
    Tools {
        first_page: bool,
        stateless: bool,
    },
    Handshake,
    /// A stream of notifications that has no end.
    Subscription,
    Other,
    /// A request that Weir could not parse.
    Unread,
}

impl Relay {
    pub(super) fn new(
        live: Arc<LiveGate>,
        memory: Arc<Memory>,
        opener: Sender,
        flag: Option<String>,
    ) -> Self {
        let state = State {
            waiting: LruCache::new(REMEMBERED),
            settled: LruCache::new(REMEMBERED / 16),
            lists_plain: flag.is_none().then_some(false),
            told_to_list: false,
        };
        Self { live, memory, opener, flag, state: Mutex::new(state) }
    }

    pub(super) fn enforces(&self) -> bool {
        self.live.current().mode() == Mode::Enforce
    }

    /// Whether lists of tools get Weir's changes.
    pub(super) fn offers_reader(&self) -> bool {
        self.enforces() || (self.memory.announce && self.live.current().mode() == Mode::Observe)
    }

    /// A ticket for a result whose call Weir did not see, or has forgotten.
    pub(super) fn admit_unknown(&self) -> Ticket {
        self.live.current().admit(self.opener.call(Seam::Mcp, &self.memory.route, "unknown"))
    }

    pub(super) fn expect(&self, id: Id, waiting: Waiting) {
        let mut state = self.state.lock();
        state.settled.remove(&id);
        state.waiting.insert(id, waiting);
    }

    /// Gives Weir's own `replies` to the request `id` to carry.
    pub(super) fn accompany(&self, id: &Id, replies: &mut Vec<String>) {
        if let Some(waiting) = self.state.lock().waiting.get_mut(id) {
            waiting.companions.append(replies);
        }
    }

    /// The request that `id` answers, which no longer waits.
    pub(super) fn settle(&self, id: &Id) -> Option<Waiting> {
        let mut state = self.state.lock();
        let found = state.waiting.remove_entry(id);
        // A repeated reply must not be taken for the reply to its twin of the other type.
        let found = found.or_else(|| {
            (!state.settled.contains_key(id)).then(|| state.waiting.remove_entry(&id.retyped()))?
        });
        if let Some((id, waiting)) = found {
            state.settled.insert(id, waiting.asked.clone());
            return Some(waiting);
        }
        let asked = state.settled.get(id)?.clone();
        Some(Waiting { asked, ticket: None, companions: Vec::new() })
    }

    /// Those of `ids` that still wait, or all that do if none are named.
    pub(super) fn waiting(&self, ids: Option<&[Id]>) -> Vec<Id> {
        let state = self.state.lock();
        let named = |id: &Id| ids.is_none_or(|ids| ids.contains(id));
        state.waiting.iter().map(|(id, _)| id).filter(|id| named(id)).cloned().collect()
    }

    /// Whether any of those waits for a reply that is due, as that to a subscription is not.
    pub(super) fn is_busy(&self, ids: Option<&[Id]>) -> bool {
        let state = self.state.lock();
        let mut due = state
            .waiting
            .iter()
            .filter(|(_, waiting)| !matches!(waiting.asked, Asked::Subscription));
        due.any(|(id, _)| ids.is_none_or(|ids| ids.contains(id)))
    }

    /// Ends those requests with a receipt, and gives the errors that tell the client so.
    pub(super) fn fail(&self, ids: Option<&[Id]>, reason: Reason) -> Vec<String> {
        let problem = Problem::upstream(reason);
        let message = format!("{}: {}", problem.code(), problem.detail());
        let mut replies = Vec::new();
        for id in self.waiting(ids) {
            let Some(Waiting { ticket, companions, .. }) = self.settle(&id) else { continue };
            if let Some(ticket) = ticket {
                ticket.close(reason);
            }
            replies.push(id.error(RpcError::Relay, &message));
            replies.extend(companions);
        }
        replies
    }

    /// Fails the requests that an unusable message answered. If it does not say which, any of them may
    /// now wait for ever, so all fail.
    pub(super) fn fail_salvaged(&self, salvage: &IdScanner, reason: Reason) -> Vec<String> {
        let named: Vec<_> = salvage.replies().cloned().collect();
        self.fail((!salvage.has_nameless_reply()).then_some(&named), reason)
    }

    /// Ends requests whose reply goes to the client without Weir having measured it.
    pub(super) fn let_pass(&self, ids: &[Id], reason: Reason) {
        for mut ticket in ids.iter().filter_map(|id| self.settle(id)?.ticket) {
            ticket.mark_uninspected();
            ticket.close(reason);
        }
    }

    /// Whether the client holds schemas that a page would not satisfy. May wait for the disk.
    pub(super) fn lists_plain(&self) -> bool {
        let known = self.state.lock().lists_plain;
        let plain = known.unwrap_or_else(|| {
            self.flag.as_deref().is_some_and(|flag| self.live.current().flag(flag))
        });
        *self.state.lock().lists_plain.get_or_insert(plain)
    }

    pub(super) fn set_lists_plain(&self, plain: bool) {
        if self.lists_plain() != plain
            && let Some(flag) = &self.flag
        {
            self.live.current().set_flag(flag, plain);
        }
        let mut state = self.state.lock();
        (state.lists_plain, state.told_to_list) = (Some(plain), false);
    }

    /// The notification that asks the client to list again, if it should and has not been asked.
    pub(super) fn ask_to_list(&self) -> Option<&'static str> {
        let mut state = self.state.lock();
        let due = self.offers_reader() && state.lists_plain == Some(true);
        (due && !std::mem::replace(&mut state.told_to_list, true)).then_some(TOOLS_CHANGED)
    }
}
