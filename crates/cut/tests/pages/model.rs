//! JSON with its spelling. `serde_json::Value` would lose duplicate keys, the spelling of numbers
//! and lone surrogates, which are what the tests are about.

use serde_json::value::RawValue;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Json {
    Atom(String),
    Array(Vec<Entry>),
    Object(Vec<Entry>),
}

/// A quoted key, or an empty one in an array, and its value.
pub(crate) type Entry = (String, Json);

impl Json {
    pub(crate) fn array(items: impl IntoIterator<Item = Self>) -> Self {
        Self::Array(items.into_iter().map(|item| (String::new(), item)).collect())
    }

    pub(crate) fn parse(text: &str) -> Self {
        if let Err(error) = serde_json::from_str::<&RawValue>(text) {
            panic!("{error} in {text}");
        }
        Self::take(&mut &*text)
    }

    fn take(rest: &mut &str) -> Self {
        let gap = |c: char| c.is_ascii_whitespace() || c == ',' || c == ':';
        *rest = rest.trim_start_matches(gap);
        let keyed = rest.starts_with('{');
        if !keyed && !rest.starts_with('[') {
            return Self::Atom(atom(rest));
        }
        *rest = &rest[1..];
        let mut entries = Vec::new();
        loop {
            *rest = rest.trim_start_matches(gap);
            if let Some(after) = rest.strip_prefix([']', '}']) {
                *rest = after;
                return if keyed { Self::Object(entries) } else { Self::Array(entries) };
            }
            let key = if keyed { atom(rest) } else { String::new() };
            entries.push((key, Self::take(rest)));
        }
    }

    /// Spells the value with `space` around its punctuation.
    pub(crate) fn spell(&self, space: &str) -> String {
        let (open, close) = match self {
            Self::Atom(atom) => return atom.clone(),
            Self::Array(_) => ('[', ']'),
            Self::Object(_) => ('{', '}'),
        };
        let inside = spell_entries(self.entries(), space);
        format!("{open}{space}{inside}{space}{close}")
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        match self {
            Self::Atom(_) => &[],
            Self::Array(entries) | Self::Object(entries) => entries,
        }
    }

    pub(crate) fn string(&self) -> Option<String> {
        match self {
            Self::Atom(atom) if atom.starts_with('"') => Some(decode(atom)),
            _ => None,
        }
    }

    /// What a notice counts: entries, or else bytes.
    pub(crate) fn count(&self) -> usize {
        match self {
            Self::Atom(atom) => self.string().map_or(atom.len(), |text| text.len()),
            _ => self.entries().len(),
        }
    }

    /// Every value at `pointer`: duplicate keys make it several.
    pub(crate) fn at(&self, pointer: &str) -> Vec<&Self> {
        pointer.split('/').skip(1).fold(vec![self], |values, name| {
            let entries = values.into_iter().flat_map(|value| value.entries().iter().enumerate());
            entries.filter(|(i, entry)| step(*i, entry) == name).map(|(_, e)| &e.1).collect()
        })
    }
}

pub(crate) fn spell_entries(entries: &[Entry], space: &str) -> String {
    let spell = |(key, value): &Entry| {
        let value = value.spell(space);
        if key.is_empty() { value } else { format!("{key}{space}:{space}{value}") }
    };
    entries.iter().map(spell).collect::<Vec<_>>().join(&format!("{space},{space}"))
}

/// The step of a pointer that names an entry.
pub(crate) fn step(index: usize, (key, _): &Entry) -> String {
    if key.is_empty() {
        index.to_string()
    } else {
        decode(key).replace('~', "~0").replace('/', "~1")
    }
}

fn atom(rest: &mut &str) -> String {
    let bytes = rest.as_bytes();
    let mut end = 1;
    if bytes[0] == b'"' {
        while bytes[end] != b'"' {
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        end += 1;
    } else {
        end = bytes.iter().take_while(|byte| !b",]} \t\r\n".contains(byte)).count();
    }
    let (atom, after) = rest.split_at(end);
    *rest = after;
    atom.to_owned()
}

fn decode(quoted: &str) -> String {
    let inside = &quoted[1..quoted.len() - 1];
    if !inside.contains('\\') {
        return inside.to_owned();
    }
    let mut source = inside.encode_utf16();
    let mut units = Vec::new();
    while let Some(unit) = source.next() {
        if unit != u16::from(b'\\') {
            units.push(unit);
            continue;
        }
        units.push(match u8::try_from(source.next().unwrap()).unwrap() {
            b'u' => {
                let hex: Vec<u16> = source.by_ref().take(4).collect();
                u16::from_str_radix(&String::from_utf16_lossy(&hex), 16).unwrap()
            }
            b'b' => 8,
            b't' => 9,
            b'n' => 10,
            b'f' => 12,
            b'r' => 13,
            other => other.into(),
        });
    }
    String::from_utf16_lossy(&units)
}
