//! Finds the JSON-RPC ids in a message that is too large to hold or too broken to parse.

use weir_json::Document;

use super::message::Id;

/// No key that matters, and no sensible id, is longer.
const MAX_TOKEN_BYTES: usize = 256;

/// More ids than a batch is likely to hold.
const MAX_IDS: usize = 1024;

/// Reads a message in pieces and in constant memory, and tolerates any damage.
#[derive(Debug, Default)]
pub struct IdScanner {
    depth: usize,
    /// The depth of a message's own members: 1, or 2 in a batch.
    member_depth: usize,
    in_string: bool,
    after_backslash: bool,
    /// The key or the value being read at `member_depth`.
    token: Vec<u8>,
    key: String,
    current: Envelope,
    earlier: Vec<Envelope>,
}

#[derive(Clone, Debug, Default)]
struct Envelope {
    id: Option<Id>,
    has_method: bool,
    has_outcome: bool,
}

impl IdScanner {
    pub fn of(bytes: &[u8]) -> Self {
        let mut scanner = Self::default();
        scanner.push(bytes);
        scanner.end_member();
        scanner
    }

    /// Reads the next piece. Anything before the first bracket is skipped.
    pub fn push(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.read(byte);
        }
    }

    fn read(&mut self, byte: u8) {
        let at_member_depth = self.depth == self.member_depth && self.depth > 0;
        let is_space = matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
        match byte {
            _ if self.after_backslash => self.after_backslash = false,
            b'\\' if self.in_string => self.after_backslash = true,
            b'"' if self.depth > 0 => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' => {
                if self.depth == 0 {
                    self.member_depth = if byte == b'[' { 2 } else { 1 };
                }
                self.depth += 1;
                return;
            }
            b'}' | b']' => {
                if at_member_depth {
                    self.end_message();
                }
                self.depth = self.depth.saturating_sub(1);
                return;
            }
            b':' if at_member_depth => return self.start_value(),
            b',' if at_member_depth => return self.end_member(),
            _ if is_space && self.token.last().is_none_or(u8::is_ascii_whitespace) => return,
            _ => {}
        }
        if at_member_depth && self.token.len() < MAX_TOKEN_BYTES {
            self.token.push(byte);
        }
    }

    /// The ids of the replies seen so far.
    pub fn replies(&self) -> impl Iterator<Item = &Id> {
        self.envelopes().filter(|envelope| envelope.has_outcome).flat_map(|envelope| &envelope.id)
    }

    /// The ids of the requests seen so far.
    pub fn requests(&self) -> impl Iterator<Item = &Id> {
        self.envelopes().filter(|envelope| envelope.has_method).flat_map(|envelope| &envelope.id)
    }

    /// Whether a reply has been seen without its id.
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
        if self.earlier.len() < MAX_IDS {
            self.earlier.push(ended);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replies(scanner: &IdScanner) -> Vec<String> {
        scanner.replies().map(|id| id.result("0")).collect()
    }

    #[test]
    fn an_id_is_found_wherever_the_pieces_end() {
        let message =
            br#"data: [{"result":{"id":9,"t":"\"}, \"id\":8"},"id":"a,b"},{"id":7,"method":"m"}]"#;
        for at in 0..message.len() {
            let mut scanner = IdScanner::default();
            scanner.push(&message[..at]);
            scanner.push(&message[at..]);
            assert_eq!(replies(&scanner), [r#"{"jsonrpc":"2.0","id":"a,b","result":0}"#]);
            assert_eq!(scanner.requests().count(), 1);
        }
    }

    #[test]
    fn damage_is_tolerated() {
        assert_eq!(replies(&IdScanner::of(b"{\"id\": 3, \"result\": {\"text\": \"\xff")).len(), 1);
        assert!(IdScanner::of(br#"{"result":{"content":[{"te"#).has_nameless_reply());
        for noise in ["ready", "{oops", "[INFO] started", "}}]\""] {
            let scanner = IdScanner::of(noise.as_bytes());
            assert!(replies(&scanner).is_empty() && !scanner.has_nameless_reply());
        }
    }

    #[test]
    fn neither_escapes_nor_padding_hide_a_reply() {
        let padded = format!(r#"{{{0}"id":{0}1,{0}"result":2}}"#, " ".repeat(MAX_TOKEN_BYTES));
        for message in [r#"{"\u0069d":1,"r\u0065sult":2}"#, &padded] {
            assert_eq!(
                replies(&IdScanner::of(message.as_bytes())),
                [r#"{"jsonrpc":"2.0","id":1,"result":0}"#]
            );
        }
    }
}
