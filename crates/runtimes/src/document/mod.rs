//! A settings file, read as plain data and rewritten with as few edits as possible.

mod json;
#[cfg(test)]
mod tests;
mod toml;

use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use crate::Error;

const BOM: &str = "\u{feff}";

/// JSON with comments, or TOML if the file's name says so.
#[derive(Clone, Debug)]
pub(crate) struct Document<'a> {
    path: &'a Path,
    text: String,
    value: Value,
}

/// A syntax error's place in the text, and its cause.
type SyntaxError = (Range<usize>, String);

impl<'a> Document<'a> {
    /// An empty text is an empty table.
    pub(crate) fn parse(path: &'a Path, text: String) -> Result<Self, Error> {
        let body = text.strip_prefix(BOM).unwrap_or(&text);
        let parsed = if is_toml(path) { toml::parse(body) } else { json::parse(body) };
        let value = parsed.map_err(|(span, cause)| {
            Error::syntax(path, &body[..body.floor_char_boundary(span.start)], cause)
        })?;
        Ok(Self { path, text, value })
    }

    pub(crate) fn value(&self) -> &Value {
        &self.value
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Whether the file holds neither a setting nor a comment.
    pub(crate) fn is_blank(&self) -> bool {
        self.text.chars().all(|c| c.is_whitespace() || "{}".contains(c) || BOM.contains(c))
    }

    /// The document that holds `target`, with every part that does not differ spelled as it was.
    pub(crate) fn rewritten(&self, target: &Value) -> Result<Self, Error> {
        if *target == self.value {
            return Ok(self.clone());
        }
        let (bom, body) = self.text.strip_prefix(BOM).map_or(("", &*self.text), |body| (BOM, body));
        let rewrite = if is_toml(self.path) { toml::rewrite } else { json::rewrite };
        rewrite(body, &self.value, target)
            .and_then(|body| Self::parse(self.path, format!("{bom}{body}")).ok())
            .filter(|rewritten| rewritten.value == *target)
            .ok_or_else(|| Error::unusable(self.path, "Weir cannot edit this file without harm"))
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

/// One step from an array to another. An index counts the steps before it as taken.
enum ArrayEdit<'a> {
    Insert(usize, &'a Value),
    Remove(usize),
    Update(usize, &'a Value, &'a Value),
}

/// The steps from `old` to `new`. Elements that were only added or only removed leave the rest alone.
fn array_edits<'a>(mut old: &'a [Value], mut new: &'a [Value]) -> Vec<ArrayEdit<'a>> {
    let (mut edits, mut index) = (Vec::new(), 0);
    loop {
        match (old, new) {
            ([from, old_rest @ ..], [to, new_rest @ ..])
                if from == to || old.len() == new.len() =>
            {
                edits.extend((from != to).then_some(ArrayEdit::Update(index, from, to)));
                (old, new, index) = (old_rest, new_rest, index + 1);
            }
            ([_, rest @ ..], _) if old.len() > new.len() => {
                edits.push(ArrayEdit::Remove(index));
                old = rest;
            }
            (_, [to, rest @ ..]) => {
                edits.push(ArrayEdit::Insert(index, to));
                (new, index) = (rest, index + 1);
            }
            _ => return edits,
        }
    }
}
