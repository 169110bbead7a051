//! What is kept of a page, to find it again in a longer text.

use std::cell::LazyCell;

use memchr::memmem;
use serde::{Deserialize, Serialize};
use weir_cut::Format;
use weir_hash::sha256;
use weir_json::{Document, Span};

use super::{MAX_TOKENS_TRIED, skeleton, wrapping};

/// How many times its size a page may take up once it is escaped or indented.
const MAX_GROWTH: usize = 2;

/// How deep in its own JSON a client may put a page.
const MAX_DEPTH: usize = 4;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Fingerprint {
    size: usize,
    /// The bytes that Weir printed ahead of the page.
    preview: usize,
    /// The length of the page's skeleton, and where in it the token is.
    len: usize,
    token_at: usize,
    skeleton: String,
    /// For a page of JSON, a digest that no order of members or spelling of numbers changes.
    value: Option<String>,
}

impl Fingerprint {
    pub(super) fn new(page: &str, format: Format, token: &str, preview: usize) -> Option<Self> {
        let skeleton = skeleton::of(page);
        let json = (format == Format::Json).then(|| Document::parse(page.as_bytes())).flatten();
        Some(Self {
            size: page.len(),
            preview,
            len: skeleton.len(),
            token_at: memmem::rfind(&skeleton, token.as_bytes())?,
            skeleton: shorten(&sha256(&skeleton)),
            value: json.map(|json| shorten(&value_digest(json.root()))),
        })
    }

    /// The bytes that the page takes up in `text`, whose skeleton is `skeleton`.
    fn find_text(&self, text: &str, skeleton: &[u8], token: &str) -> Option<usize> {
        memmem::rfind_iter(skeleton, token).take(MAX_TOKENS_TRIED).find_map(|at| {
            let start = at.checked_sub(self.token_at)?;
            let part = start..start + self.len;
            let is_page = shorten(&sha256(skeleton.get(part.clone())?)) == self.skeleton;
            is_page.then(|| skeleton::source_len(text, part))
        })
    }
}

/// The most bytes that `text` may have, if it is one of the `pages` that bear `token`, within the
/// wrapping that a result with this `cap` may have.
pub(super) fn limit(
    text: &str,
    token: &str,
    mut pages: impl Iterator<Item = Fingerprint>,
    cap: usize,
) -> Option<usize> {
    // A text that is too large for any of the pages is never scanned.
    let skeleton = LazyCell::new(|| skeleton::of(text));
    let values = LazyCell::new(|| values_around(text, token));
    pages.find_map(|page| {
        let (room, allowance) =
            (MAX_GROWTH * page.size, wrapping::allowance(text, page.preview, cap));
        if text.len() > room + allowance {
            return None;
        }
        let found = page.find_text(text, &skeleton, token).or_else(|| {
            let own = page.value.as_ref()?;
            values.iter().find(|(digest, _)| digest == own).map(|&(_, size)| size)
        })?;
        Some(found.min(room) + allowance).filter(|&limit| text.len() <= limit)
    })
}

/// The digest and the size of each of the outer JSON values in `text` that hold `token`.
fn values_around(text: &str, token: &str) -> Vec<(String, usize)> {
    let Some(document) = Document::parse(text.as_bytes()) else { return Vec::new() };
    let values = std::iter::successors(Some(document.root()), |value| {
        let children = value.members().map(|member| member.value).chain(value.elements());
        children.filter(|child| child.raw().contains(token)).max_by_key(|child| child.raw().len())
    });
    values.take(MAX_DEPTH).map(|value| (shorten(&value_digest(value)), value.raw().len())).collect()
}

fn value_digest(value: Span<'_>) -> [u8; 32] {
    let mut canonical = Vec::with_capacity(2 * value.raw().len());
    write_canonical(value, &mut canonical);
    sha256(canonical)
}

/// Each value has a tag, and each text a closing byte that UTF-8 lacks.
fn write_canonical(value: Span<'_>, out: &mut Vec<u8>) {
    let write_text = |tag, text: &str, out: &mut Vec<u8>| {
        out.push(tag);
        out.extend_from_slice(text.as_bytes());
        out.push(0xff);
    };
    if value.is_object() {
        out.push(b'{');
        for member in value.sorted_members() {
            write_text(b':', &member.name, out);
            write_canonical(member.value, out);
        }
        out.push(b'}');
    } else if value.is_array() {
        out.push(b'[');
        value.elements().for_each(|element| write_canonical(element, out));
        out.push(b']');
    } else if let Some(text) = value.as_str() {
        write_text(b'"', &text, out);
    } else if let Ok(number) = value.raw().parse::<f64>() {
        out.push(b'0');
        out.extend(number.to_le_bytes());
    } else {
        write_text(b'=', value.raw(), out);
    }
}

fn shorten(digest: &[u8]) -> String {
    hex::encode(&digest[..16])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const TOKEN: &str = "w1_token";
    const CAP: usize = 2000;

    fn is_spared(page: &str, format: Format, text: &str) -> bool {
        limit(text, TOKEN, Fingerprint::new(page, format, TOKEN, 0).into_iter(), CAP).is_some()
    }

    #[test]
    fn a_text_must_hold_the_whole_page_and_little_else() {
        let page = format!("\n  {}[weir: read {TOKEN}]", "a \"line\" in C:\\new\n".repeat(500));
        let (frame, more) = ("x".repeat(1024), "x".repeat(1025));
        for (text, expected) in [
            (page.trim().to_owned(), true),
            (page.replace('\n', "\r\n"), true),
            (json!({"output": page, "token": TOKEN}).to_string(), true),
            (format!("{frame}{page}"), true),
            (format!("{more}{page}"), false),
            (format!("{}{more}", page.replace([' ', '\n'], "")), false),
            (json!([more, page]).to_string(), false),
            (page.replacen("line", "lime", 1), false),
            (page.replace(' ', &" ".repeat(10)), false),
            (page.repeat(2), false),
            (format!("[weir: read {TOKEN}]"), false),
        ] {
            assert_eq!(is_spared(&page, Format::Text, &text), expected, "{text:.80}");
        }
    }

    #[test]
    fn the_stored_digest_of_a_value_never_changes() {
        let value = Document::parse(br#"{"z":1.50,"a":["x",null]}"#).expect("this is JSON");
        assert_eq!(shorten(&value_digest(value.root())), "870ec4bc345a443b9a7bef4e1e82cd3f");
    }

    #[test]
    fn a_page_of_json_may_be_serialised_again() {
        let page = format!(r#"{{"z":1.50,"a":["é",1e2],"_weir":{{"token":"{TOKEN}"}}}}"#);
        let again =
            format!(r#"{{"_weir": {{"token": "{TOKEN}"}}, "a": ["\u00e9", 100], "z": 1.5}}"#);
        for (text, expected) in [
            (format!(r#"{{"result": {again}}}"#), true),
            (again.replace("100", "101"), false),
            (again.replace(r#""z""#, r#""y": 0, "z""#), false),
            (again, true),
        ] {
            assert_eq!(is_spared(&page, Format::Json, &text), expected, "{text}");
        }
    }
}
