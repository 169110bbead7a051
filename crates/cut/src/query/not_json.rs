//! Says where and why a text that looks like JSON is not.

use memchr::{memchr_iter, memmem};
use serde::de::IgnoredAny;

use super::line::clipped;
use crate::text::{Text, ceil_char};

/// How far into a text a fence is looked for.
const SAMPLE_BYTES: usize = 4096;

/// A sentence for an error, or `None` if `source` does not look like JSON at all.
pub(super) fn why_not_json(source: &[u8]) -> Option<String> {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    if !matches!(source.trim_ascii_start(), [b'{' | b'[', ..] | [b'/', b'/' | b'*', ..]) {
        let line = fence_line(&source[..source.len().min(SAMPLE_BYTES)])?;
        return Some(format!("It is not JSON, because line {line} opens a Markdown fence (```)"));
    }
    let mut values = serde_json::Deserializer::from_slice(source).into_iter::<IgnoredAny>();
    let Some(error) = values.find_map(Result::err) else {
        let causes = "the policy's view says so, it nests too deeply, or it is several documents";
        return Some(format!("Its JSON is read as text, because {causes}"));
    };
    if error.is_eof() {
        return Some(format!("It is not JSON, because it breaks off in line {}", error.line()));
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
    Some(format!("It is not JSON, because {cause}: {error}, at `{}`", clipped(&source[at..], 24)))
}

/// The number of the line with the first fence, if an array or an object follows it.
fn fence_line(sample: &[u8]) -> Option<usize> {
    let fence = memmem::find(sample, b"```")?;
    let inside = &sample[Text::Plain(sample).skip_lines(fence, 1)..];
    matches!(inside.trim_ascii_start(), [b'{' | b'[', ..])
        .then(|| memchr_iter(b'\n', &sample[..fence]).count() + 1)
}
