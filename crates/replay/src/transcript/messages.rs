//! A provider's own messages: whole requests, lists of messages, or one message to a record.

use std::mem;

use weir_json::Span;

use super::format::{Format, text};
use super::history::{Body, History};

/// The members in which providers' requests have their conversation.
const LISTS: [&str; 3] = ["messages", "input", "contents"];

/// The messages that came one to a record, and the member of a request that would hold them.
#[derive(Debug, Default)]
pub(super) struct Messages {
    history: History,
    list: Option<&'static str>,
}

impl Format for Messages {
    fn read(&mut self, record: Span<'_>, done: &mut Vec<Body>) -> bool {
        if LISTS.iter().any(|list| record.get(list).is_some_and(is_list)) {
            done.push(Body { json: record.raw().to_owned(), ..Body::default() });
        } else if is_list(record) {
            let mut whole = Self::default();
            record.elements().for_each(|message| whole.add(message));
            whole.finish(done);
        } else if is_message(record) {
            self.add(record);
        } else {
            return false;
        }
        true
    }

    fn finish(&mut self, done: &mut Vec<Body>) {
        let Self { history, list } = mem::take(self);
        if !history.messages.is_empty() {
            done.push(history.into_body(list.unwrap_or("messages")));
        }
    }
}

impl Messages {
    fn add(&mut self, message: Span<'_>) {
        if message.get("parts").is_some() {
            self.list = Some("contents");
        } else if message.get("role").is_none() {
            self.list = Some("input");
        }
        self.history.push(message.raw());
    }
}

fn is_list(value: Span<'_>) -> bool {
    value.elements().any(is_message)
}

/// A message has a role, but a call, a result or reasoning may be an item of its own.
fn is_message(value: Span<'_>) -> bool {
    let is_item = |kind: &str| {
        kind == "reasoning"
            || ["_call", "_call_output", "function_result"].iter().any(|end| kind.ends_with(end))
    };
    text(value, "/role").is_some() || text(value, "/type").is_some_and(|kind| is_item(&kind))
}
