//! Finds out whose reply a message was, when it is too large to hold or too broken to parse.

use weir_cut::Document;

use super::Id;

/// No key that matters, and no sensible id, is longer.
const LONGEST_TOKEN: usize = 256;

/// As many as a batch is likely to hold.
const MOST_IDS: usize = 1024;

/// Reads a message in pieces and in constant memory, and tolerates any damage.
#[derive(Debug, Default)]
pub struct IdScanner {
    depth: usize,
    /// The depth of a message's own members: 1, or 2 in a batch.
    members: usize,
    string: Option<Escape>,
    /// The key or the value being read at that depth.
    token: Vec<u8>,
    key: String,
    current: Envelope,
    earlier: Vec<Envelope>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Escape {
    No,
    Next,
}

#[derive(Clone, Debug, Default)]
struct Envelope {
    id: Option<Id>,
    has_method: bool,
    has_outcome: bool,
}

impl IdScanner {
    /// Reads a whole message.
    pub fn of(bytes: &[u8]) -> Self {
        let mut salvage = Self::default();
        salvage.push(bytes);
        salvage.end_member();
        salvage
    }

    /// Reads the next piece. Whatever stands before the first bracket is passed over.
    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let on_top = self.depth == self.members && self.depth > 0;
            match (self.string, byte) {
                (Some(Escape::No), b'"') => self.string = None,
                (Some(Escape::No), b'\\') => self.string = Some(Escape::Next),
                (Some(_), _) => self.string = Some(Escape::No),
                (None, b'"') if self.depth > 0 => self.string = Some(Escape::No),
                (None, b'{' | b'[') => {
                    if self.depth == 0 {
                        self.members = if byte == b'[' { 2 } else { 1 };
                    }
                    self.depth += 1;
                    continue;
                }
                (None, b'}' | b']') => {
                    if on_top {
                        self.end_message();
                    }
                    self.depth = self.depth.saturating_sub(1);
                    continue;
                }
                (None, b':') if on_top => {
                    self.start_value();
                    continue;
                }
                (None, b',') if on_top => {
                    self.end_member();
                    continue;
                }
                (None, b' ' | b'\t' | b'\r' | b'\n')
                    if self.token.last().is_none_or(u8::is_ascii_whitespace) =>
                {
                    continue;
                }
                (None, _) => {}
            }
            if on_top && self.token.len() < LONGEST_TOKEN {
                self.token.push(byte);
            }
        }
    }

    /// The ids of the replies seen so far.
    pub fn replies(&self) -> impl Iterator<Item = &Id> {
        self.envelopes()
            .filter(|envelope| envelope.has_outcome)
            .filter_map(|envelope| envelope.id.as_ref())
    }

    /// The ids of the requests seen so far.
    pub fn requests(&self) -> impl Iterator<Item = &Id> {
        self.envelopes()
            .filter(|envelope| envelope.has_method)
            .filter_map(|envelope| envelope.id.as_ref())
    }

    /// Whether it has seen a reply whose id it has not.
    pub fn has_nameless_reply(&self) -> bool {
        self.envelopes().any(|envelope| envelope.has_outcome && envelope.id.is_none())
    }

    fn envelopes(&self) -> impl Iterator<Item = &Envelope> {
        self.earlier.iter().chain([&self.current])
    }

    fn start_value(&mut self) {
        self.key = serde_json::from_slice(&std::mem::take(&mut self.token)).unwrap_or_default();
        self.current.has_method |= self.key == "method";
        self.current.has_outcome |= self.key == "result" || self.key == "error";
    }

    fn end_member(&mut self) {
        let value = std::mem::take(&mut self.token);
        if std::mem::take(&mut self.key) == "id" {
            let wrapped = [b"[", &*value, b"]"].concat();
            self.current.id = Document::parse(&wrapped)
                .and_then(|list| list.root().elements().next().map(Id::of));
        }
    }

    fn end_message(&mut self) {
        self.end_member();
        let ended = std::mem::take(&mut self.current);
        if self.earlier.len() < MOST_IDS {
            self.earlier.push(ended);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replies(salvage: &IdScanner) -> Vec<String> {
        salvage.replies().map(|id| id.result("0")).collect()
    }

    #[test]
    fn an_id_is_found_wherever_the_pieces_end() {
        let message =
            br#"data: [{"result":{"id":9,"t":"\"}, \"id\":8"},"id":"a,b"},{"id":7,"method":"m"}]"#;
        for at in 0..message.len() {
            let mut salvage = IdScanner::default();
            salvage.push(&message[..at]);
            salvage.push(&message[at..]);
            assert_eq!(replies(&salvage), [r#"{"jsonrpc":"2.0","id":"a,b","result":0}"#]);
            assert_eq!(salvage.requests().count(), 1);
        }
    }

    #[test]
    fn damage_is_tolerated() {
        assert_eq!(replies(&IdScanner::of(b"{\"id\": 3, \"result\": {\"text\": \"\xff")).len(), 1);
        assert!(IdScanner::of(br#"{"result":{"content":[{"te"#).has_nameless_reply());
        for noise in ["ready", "{oops", "[INFO] started", "}}]\""] {
            let salvage = IdScanner::of(noise.as_bytes());
            assert!(replies(&salvage).is_empty() && !salvage.has_nameless_reply());
        }
    }

    #[test]
    fn neither_escapes_nor_padding_hide_a_reply() {
        let padded = format!(r#"{{{0}"id":{0}1,{0}"result":2}}"#, " ".repeat(LONGEST_TOKEN));
        for message in [r#"{"\u0069d":1,"r\u0065sult":2}"#, &padded] {
            assert_eq!(
                replies(&IdScanner::of(message.as_bytes())),
                [r#"{"jsonrpc":"2.0","id":1,"result":0}"#]
            );
        }
    }
}
