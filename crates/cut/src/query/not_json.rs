//! Says where and why a text that looks like JSON is not.

use memchr::{memchr_iter, memchr2_iter, memmem};
use serde::de::IgnoredAny;

use super::line::clipped;
use crate::text::{Text, ceil_char};
use crate::views::overview::Source;

/// How far into a text a fence or the start of JSON is looked for.
const SAMPLE_BYTES: usize = 4096;

/// A sentence for an error, or `None` if `source` does not look like JSON at all.
pub(super) fn why_not_json(source: &[u8]) -> Option<String> {
    let text = str::from_utf8(source).ok()?.trim_start_matches('\u{feff}');
    let unwrapped = Source::new(text);
    let (body, lines_above) = (unwrapped.body(), unwrapped.lines().next()?.number - 1);
    let source = body.strip_prefix("Output: ").unwrap_or(&body).as_bytes();
    if !matches!(source.trim_ascii_start(), [b'{' | b'[', ..] | [b'/', b'/' | b'*', ..]) {
        let sample = &source[..source.len().min(SAMPLE_BYTES)];
        let line_at = |at| lines_above + memchr_iter(b'\n', &sample[..at]).count() + 1;
        if let Some(line) = fence(sample).map(line_at) {
            return Some(format!(
                "It is not JSON, because line {line} opens a Markdown fence (```)"
            ));
        }
        let start = json_start(sample)?;
        let (line, before) = (line_at(start), clipped(sample[..start].trim_ascii(), 24));
        return Some(format!(
            "It is not JSON, because `{before}` precedes the JSON in line {line}"
        ));
    }
    let mut values = serde_json::Deserializer::from_slice(source).into_iter::<IgnoredAny>();
    let Some(error) = values.find_map(Result::err) else {
        if source.trim_ascii().len() < text.trim_ascii().len() && weir_json::scan(source).is_some()
        {
            let queries = "items, fields, count_by, search or sql";
            return Some(format!("Its JSON is wrapped in text, where select takes only {queries}"));
        }
        let causes = "the policy's view says so, it nests too deeply, or it is several documents";
        return Some(format!("Its JSON is read as text, because {causes}"));
    };
    let number = lines_above + error.line();
    if error.is_eof() {
        return Some(format!("It is not JSON, because it breaks off in line {number}"));
    }
    let line = Text::Plain(source).skip_lines(0, error.line().saturating_sub(1));
    let at = ceil_char(source, (line + error.column().saturating_sub(1)).min(source.len()));
    let cause = match &source[at..] {
        [b'N', b'a', b'N', ..] => "NaN is no JSON value",
        [b'I', b'n', b'f', ..] => "Infinity is no JSON value",
        [b'/', b'/' | b'*', ..] | [b'#', ..] => "JSON has no comments",
        [b'`', ..] => "JSON has no Markdown fences",
        [b'\'', ..] => "JSON has no single quotes",
        _ => "its syntax is wrong",
    };
    let error =
        error.to_string().replace(&format!("line {}", error.line()), &format!("line {number}"));
    Some(format!("It is not JSON, because {cause}: {error}, at `{}`", clipped(&source[at..], 24)))
}

/// The offset of the first fence, if an array or an object follows it.
fn fence(sample: &[u8]) -> Option<usize> {
    let fence = memmem::find(sample, b"```")?;
    let inside = &sample[Text::Plain(sample).skip_lines(fence, 1)..];
    matches!(inside.trim_ascii_start(), [b'{' | b'[', ..]).then_some(fence)
}

/// The offset of the first bracket that opens a string or another bracket.
fn json_start(sample: &[u8]) -> Option<usize> {
    memchr2_iter(b'{', b'[', sample)
        .find(|&at| matches!(sample[at + 1..].trim_ascii_start(), [b'"' | b'{' | b'[', ..]))
}
