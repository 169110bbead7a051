//! Takes JSON out of the text around it, and mends what a shell or a runtime has broken.

use std::borrow::Cow;

use crate::views::overview::source::{Line, Source};

/// The most bytes that are copied.
const MAX_COPIED_BYTES: usize = 8 << 20;

/// JSON may start this many lines into a text, and this many bytes into a long line.
const MAX_LINES_BEFORE: usize = 40;
const MAX_LABEL_BYTES: usize = 200;
const LONG_LINE_BYTES: usize = 2000;

/// Valid JSON or JSON Lines, and where it came from.
pub(super) struct Extract<'a> {
    pub(super) json: Cow<'a, [u8]>,
    pub(super) first: Line<'a>,
    pub(super) last: Line<'a>,
    /// The bytes of the text that were read.
    pub(super) read: usize,
    /// Bad escapes, bare control codes or `NaN` were respelled.
    pub(super) is_mended: bool,
    /// The text ends before the JSON does, so its brackets were closed.
    pub(super) is_truncated: bool,
}

/// Whether `line` looks like a record of JSON Lines.
pub(super) fn is_record(line: &Line<'_>) -> bool {
    line.text.starts_with("{\"") && line.text.trim_end().ends_with('}')
}

/// The records of `source`, with an empty line for every other line.
pub(super) fn records<'a>(source: &Source<'a>) -> Option<Extract<'a>> {
    let first = source.lines().find(is_record)?;
    let last = last_line_where(source, is_record)?;
    let json = in_place(source, first, 0, last).or_else(|| {
        let mut json = Vec::new();
        for line in source.lines_from(first) {
            if json.len() + line.text.len() > MAX_COPIED_BYTES {
                return None;
            }
            if is_record(&line) && weir_json::scan(line.text.as_bytes()).is_some() {
                json.extend(line.text.as_bytes());
            }
            json.push(b'\n');
        }
        Some(json.into())
    })?;
    Some(Extract { read: json.len(), json, first, last, is_mended: false, is_truncated: false })
}

/// The document that starts near the top of `source`.
pub(super) fn document<'a>(source: &Source<'a>) -> Option<Extract<'a>> {
    let (first, column) = start(source)?;
    let whole = || {
        let last = last_line_where(source, |line| line.text.trim_end().ends_with(['}', ']']))?;
        let json = in_place(source, first, column, last)?;
        Some(Extract { read: json.len(), json, first, last, is_mended: false, is_truncated: false })
    };
    whole().or_else(|| mended(source, MAX_COPIED_BYTES))
}

/// A copy of the document that starts near the top of `source`, or of its first `bytes`.
pub(super) fn mended<'a>(source: &Source<'a>, bytes: usize) -> Option<Extract<'a>> {
    let (first, mut column) = start(source)?;
    let (mut mender, mut last, mut read) = (Mender::default(), first, 0);
    for line in source.lines_from(first) {
        let text = &line.text[std::mem::take(&mut column)..];
        let text = &text[..text.floor_char_boundary(bytes - read)];
        let taken = mender.take_line(text.as_bytes());
        read += taken + line.raw.len() - line.text.len() + 1;
        last = if taken > 0 { line } else { last };
        if taken < text.len() || mender.closers.is_empty() || read >= bytes {
            break;
        }
    }
    let (is_mended, is_truncated) = (mender.is_mended, !mender.closers.is_empty());
    let json = mender.finish();
    weir_json::scan(&json)?;
    Some(Extract { json: json.into(), first, last, read, is_mended, is_truncated })
}

/// The line on which a document starts, and the offset in its text.
fn start<'a>(source: &Source<'a>) -> Option<(Line<'a>, usize)> {
    source.lines().take(MAX_LINES_BEFORE).find_map(|line| {
        let label = &line.text[..line.text.floor_char_boundary(MAX_LABEL_BYTES)];
        let column = label.find(['{', '['])?;
        let inside = line.text[column + 1..].trim_start();
        let inside = if inside.is_empty() { source.after(line)?.text.trim_start() } else { inside };
        let may_start = label[..column].trim().is_empty() || line.text.len() >= LONG_LINE_BYTES;
        (may_start && inside.starts_with(['"', '{', '['])).then_some((line, column))
    })
}

fn last_line_where<'a>(source: &Source<'a>, test: impl Fn(&Line<'a>) -> bool) -> Option<Line<'a>> {
    std::iter::successors(source.last_line(), |line| source.before(*line)).find(test)
}

/// The text from `column` of `first` to the end of `last`, if it is valid as it stands.
fn in_place<'a>(
    source: &Source<'a>,
    first: Line<'a>,
    column: usize,
    last: Line<'a>,
) -> Option<Cow<'a, [u8]>> {
    let text = source.raw_from(first, (last.start + last.raw.len()).checked_sub(first.start)?);
    let prefix = first.raw.trim_end_matches('\r').len().saturating_sub(first.text.len());
    let json = text.get(prefix + column..)?;
    weir_json::scan(json).map(|_| json.into())
}

#[derive(Default)]
struct Mender {
    json: Vec<u8>,
    /// The brackets that are still to come, the innermost last.
    closers: Vec<u8>,
    /// The lengths of `json` and `closers` at the last place where the JSON could be closed.
    closable: (usize, usize),
    /// The string that is open, as the offset of its quote.
    string: Option<usize>,
    is_mended: bool,
}

impl Mender {
    /// Takes `line` up to the end of the JSON, and says how many bytes that is.
    fn take_line(&mut self, line: &[u8]) -> usize {
        if !self.json.is_empty() {
            self.is_mended |= self.string.is_some();
            self.json.extend(if self.string.is_some() { &br"\n"[..] } else { b"\n" });
        }
        let mut at = 0;
        while at < line.len() && (self.json.is_empty() || !self.closers.is_empty()) {
            let rest = &line[at..];
            match if self.string.is_some() {
                self.take_in_string(rest)
            } else {
                self.take_token(rest)
            } {
                0 => break,
                taken => at += taken,
            }
        }
        at
    }

    fn take_in_string(&mut self, rest: &[u8]) -> usize {
        let len = match rest {
            [b'"', ..] => {
                self.string = None;
                1
            }
            [b'\\', b'u', hex @ ..]
                if hex.get(..4).is_some_and(|it| it.iter().all(u8::is_ascii_hexdigit)) =>
            {
                6
            }
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
            [byte @ (b'\\' | ..b' '), ..] => {
                self.json.extend(format!("\\u{byte:04x}").bytes());
                self.is_mended = true;
                return 1;
            }
            _ => rest.iter().take_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' ')).count(),
        };
        self.json.extend(&rest[..len]);
        len
    }

    fn take_token(&mut self, rest: &[u8]) -> usize {
        let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        let token = &rest[..rest.iter().take_while(is_word).count().max(1)];
        match token {
            b"{" => self.closers.push(b'}'),
            b"[" => self.closers.push(b']'),
            b"}" | b"]" => {
                self.closers.pop();
                self.closable = (self.json.len() + 1, self.closers.len());
            }
            b"," => self.closable = (self.json.len(), self.closers.len()),
            b"\"" => self.string = Some(self.json.len()),
            b"NaN" | b"Infinity" | b"-Infinity" => {
                self.json.extend([b"\"", token, b"\""].concat());
                self.is_mended = true;
                return token.len();
            }
            b":" | b" " | b"\t" | b"true" | b"false" | b"null" | [b'-' | b'0'..=b'9', ..] => {}
            _ => return 0,
        }
        self.json.extend(token);
        token.len()
    }

    fn finish(mut self) -> Vec<u8> {
        let is_value = |quote: &usize| {
            self.closers.last() == Some(&b']')
                || self.json[..*quote].trim_ascii_end().ends_with(b":")
        };
        if self.string.as_ref().is_some_and(is_value) {
            self.json.extend("[…]\"".bytes());
        } else {
            self.json.truncate(self.closable.0);
            self.closers.truncate(self.closable.1);
        }
        self.json.extend(self.closers.iter().rev());
        self.json
    }
}
