//! Which calls a rule or an exemption applies to.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::Deserialize;
use weir_settings::Name;

const GLOB_SYNTAX: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Clone, Copy, Debug)]
pub enum Tool<'a> {
    /// The name that the tool's server uses.
    Named(&'a str),
    /// The name that a runtime shows to a model, such as `mcp__git__get_patch` for `get_patch`.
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

    /// The full name, and each name that the tool may have had before a runtime prefixed it.
    fn candidate_names(self) -> impl Iterator<Item = &'a str> {
        let name = self.name();
        // Gemini CLI joins with one underscore, so there the server's name could end at any of them.
        let separator =
            if name.starts_with("mcp_") && !name.starts_with("mcp__") { "_" } else { "__" };
        let prefixed = if matches!(self, Self::Prefixed(_)) { name } else { "" };
        let ends = prefixed.match_indices(separator).chain(prefixed.match_indices('.'));
        std::iter::once(name).chain(ends.map(move |(at, separator)| &name[at + separator.len()..]))
    }
}

/// A tool's name, or a glob over names.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "Name")]
#[schemars(inline, with = "Name")]
pub struct ToolPattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl TryFrom<Name> for ToolPattern {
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

impl ToolPattern {
    pub(crate) fn matches_name(&self, tool: &str) -> bool {
        self.glob.as_ref().map_or(self.text == tool, |glob| glob.is_match(tool))
    }

    pub fn matches(&self, tool: Tool<'_>) -> bool {
        tool.candidate_names().any(|name| self.matches_name(name))
    }

    /// Escapes `name` into a pattern that matches only that tool.
    pub fn literal(name: &str) -> String {
        let special = |character| GLOB_SYNTAX.contains(&character) || "]}".contains(character);
        if !name.contains(GLOB_SYNTAX) {
            return name.to_owned();
        }
        name.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    tool: ToolPattern,
    route: Option<String>,
}

impl Selector {
    pub(crate) fn new(tool: ToolPattern, route: Option<Name>) -> Self {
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
        self.route.as_ref().is_none_or(|only| only == route) && self.tool.matches(tool)
    }

    /// As [`Self::matches`], but a prefix may end at any underscore, as OpenCode's does. That takes in other
    /// tools too, so it suits only a rule that forbids something.
    pub(crate) fn may_match(&self, route: &str, tool: Tool<'_>) -> bool {
        let prefixed = if let Tool::Prefixed(name) = tool { name } else { "" };
        let mut unprefixed = prefixed.match_indices('_').map(|(at, _)| &prefixed[at + 1..]);
        self.matches(route, tool) || unprefixed.any(|name| self.matches(route, name.into()))
    }

    /// Whether this selector, written first, takes every call that `later` matches.
    ///
    /// The answer errs towards `false`: different globs are compared only for `prefix*` and `*suffix`.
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
