//! Gathers a conversation's messages from a transcript's events, as the body of one provider request.

use weir_wire::provider::Usage;

/// The messages of one conversation so far, as their provider's API words them.
#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) model: Option<String>,
    pub(super) messages: Vec<Message>,
}

#[derive(Debug)]
pub(super) struct Message {
    json: String,
    /// The usage of the latest turn, as it was known after this message.
    pub(super) usage: Option<Usage>,
    /// The history was compacted after this message.
    is_last_before_compaction: bool,
}

/// A request's body, and what a transcript says about places in it. Places are offsets in `json`.
#[derive(Debug, Default)]
pub(super) struct Body {
    pub(super) json: String,
    pub(super) model: Option<String>,
    pub(super) usages: Vec<(usize, Usage)>,
    pub(super) compactions: Vec<usize>,
}

impl Message {
    pub(super) fn new(json: impl Into<String>, usage: Option<Usage>) -> Self {
        Self { json: json.into(), usage, is_last_before_compaction: false }
    }
}

impl History {
    pub(super) fn push(&mut self, json: impl Into<String>) {
        self.messages.push(Message::new(json, None));
    }

    /// Runtimes repeat a turn's usage, so the first report stands.
    pub(super) fn record_usage(&mut self, usage: Usage) {
        if let Some(last) = self.messages.last_mut() {
            last.usage.get_or_insert(usage);
        }
    }

    pub(super) fn record_compaction(&mut self) {
        if let Some(last) = self.messages.last_mut() {
            last.is_last_before_compaction = true;
        }
    }

    /// The body that has the messages as its member `list`.
    pub(super) fn into_body(self, list: &str) -> Body {
        let mut body =
            Body { json: format!(r#"{{"{list}":["#), model: self.model, ..Body::default() };
        for (index, message) in self.messages.into_iter().enumerate() {
            body.json.extend([if index == 0 { "" } else { "," }, &message.json]);
            let end = body.json.len();
            body.usages.extend(message.usage.map(|usage| (end, usage)));
            body.compactions.extend(message.is_last_before_compaction.then_some(end));
        }
        body.json.push_str("]}");
        body
    }
}
