//! Which calls a rule or an exemption applies to.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::Name;

const GLOB_SYNTAX: [char; 5] = ['*', '?', '[', '{', '\\'];

/// The tool of a call.
#[derive(Clone, Copy, Debug)]
pub enum Tool<'a> {
    /// Its name as its server knows it.
    Named(&'a str),
    /// Its name as a runtime shows it to a model, which may be `mcp__git__get_patch` for `get_patch`.
    Prefixed(&'a str),
}

impl<'a> From<&'a str> for Tool<'a> {
    fn from(name: &'a str) -> Self {
        Self::Named(name)
    }
}

impl<'a> Tool<'a> {
    pub(crate) fn name(self) -> &'a str {
        let (Self::Named(name) | Self::Prefixed(name)) = self;
        name
    }

    /// Its name, and each that it may have had before a runtime's prefix.
    fn spellings(self) -> impl Iterator<Item = &'a str> {
        let name = self.name();
        // Gemini CLI joins with one underscore, so there the server's name could end at any of them.
        let joint = if name.starts_with("mcp_") && !name.starts_with("mcp__") { "_" } else { "__" };
        let prefixed = if matches!(self, Self::Prefixed(_)) { name } else { "" };
        let ends = prefixed.match_indices(joint).chain(prefixed.match_indices('.'));
        std::iter::once(name).chain(ends.map(move |(at, joint)| &name[at + joint.len()..]))
    }
}

/// A tool's name, or a glob over names.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Name")]
#[schemars(inline, with = "Name")]
pub(crate) struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl TryFrom<Name> for Pattern {
    type Error = String;

    fn try_from(Name(text): Name) -> Result<Self, String> {
        if !text.contains(GLOB_SYNTAX) {
            return Ok(Self { text, glob: None });
        }
        match GlobBuilder::new(&text).backslash_escape(true).build() {
            Ok(glob) => Ok(Self { glob: Some(glob.compile_matcher()), text }),
            Err(error) => Err(format!(
                "`{text}` is not a glob: {}; put `\\` before a literal character",
                error.kind()
            )),
        }
    }
}

impl Pattern {
    pub(crate) fn names(&self, tool: &str) -> bool {
        self.glob.as_ref().map_or(self.text == tool, |glob| glob.is_match(tool))
    }
}

/// A tool's name or a glob over names, for settings outside a policy. It matches as a rule's does.
#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct ToolPattern(Pattern);

impl ToolPattern {
    /// Whether it covers `tool`.
    pub fn matches(&self, tool: Tool<'_>) -> bool {
        tool.spellings().any(|name| self.0.names(name))
    }

    /// How to write a pattern that covers the tool `name` alone.
    pub fn literal(name: &str) -> String {
        let special = |character| GLOB_SYNTAX.contains(&character) || "]}".contains(character);
        if !name.contains(GLOB_SYNTAX) {
            return name.to_owned();
        }
        name.chars().flat_map(|own| special(own).then_some('\\').into_iter().chain([own])).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    tool: Pattern,
    route: Option<String>,
}

impl Selector {
    pub(crate) fn new(tool: Pattern, route: Option<Name>) -> Self {
        Self { tool, route: route.map(|name| name.0) }
    }

    pub(crate) fn tool(&self) -> &str {
        &self.tool.text
    }

    pub(crate) fn route(&self) -> Option<&str> {
        self.route.as_deref()
    }

    pub(crate) fn is_glob(&self) -> bool {
        self.tool.glob.is_some()
    }

    pub(crate) fn matches(&self, route: &str, tool: Tool<'_>) -> bool {
        self.route.as_ref().is_none_or(|own| own == route)
            && tool.spellings().any(|name| self.tool.names(name))
    }

    /// Whether this selector, written first, takes every call that `later` matches.
    ///
    /// It errs towards `false`: of two different globs, it only sees through `prefix*` and `*suffix`.
    pub(crate) fn shadows(&self, later: &Self) -> bool {
        let literal = |part: &&str| !part.contains(GLOB_SYNTAX) && !part.contains([']', '}', '/']);
        let (own, theirs) = (self.tool(), later.tool());
        let wider = own
            .strip_suffix('*')
            .filter(literal)
            .is_some_and(|prefix| theirs.starts_with(prefix))
            || own.strip_prefix('*').filter(literal).is_some_and(|suffix| theirs.ends_with(suffix));
        (self.route.is_none() || self.route == later.route)
            && (own == theirs || (wider && later.is_glob()))
    }
}

/// Picks the candidate for a call: an exact name beats a glob, and then the first wins.
pub(crate) fn select<'a, T>(
    candidates: impl Iterator<Item = (&'a Selector, T)>,
    route: &str,
    tool: Tool<'_>,
) -> Option<T> {
    let matching = candidates.filter(|(selector, _)| selector.matches(route, tool));
    matching.min_by_key(|(selector, _)| selector.is_glob()).map(|(_, candidate)| candidate)
}
