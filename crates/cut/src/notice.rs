//! The words that tell a model what it got and how to get more.

use weir_json::escape::escaped_len;

use crate::layout::Part;
use crate::text::Text;

/// How the reader of a page can reach the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ContinueVia {
    /// `GET` on the continuation route under this base URL, which may be empty.
    Http(String),
    /// `weir read`, followed by these further arguments.
    Command(String),
    /// A call of the tool of this name.
    Tool(String),
    Nowhere,
}

/// Everything in a notice that does not come from the result.
#[derive(Clone, Copy, Debug)]
pub struct NoticeOptions<'a> {
    /// The page's token, or none if the result could not be stored.
    pub token: Option<&'a str>,
    pub continue_via: &'a ContinueVia,
    /// Further sentences, the most important first. Those that do not fit are left out.
    pub remarks: &'a [String],
    /// The stored source lacks nothing that the tool sent.
    pub intact: bool,
    /// Keep the notice out of a JSON body, for a client that parses it into fixed types.
    pub detached: bool,
}

/// What a notice has to say about its page.
#[derive(Clone, Debug)]
pub(crate) struct NoticeParts {
    /// One sentence: what is shown of how much.
    pub(crate) shown: String,
    pub(crate) more: bool,
    /// The page is not a prefix, so reading on starts again from the top.
    pub(crate) restarts: bool,
    /// Queries that suit this page, the likeliest to help first, each with an example of its value.
    pub(crate) queries: Vec<(&'static str, &'static str)>,
}

/// Where a notice has its token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TokenPlace {
    /// In its sentences only.
    Inline,
    /// In a member of its own, so the sentences repeat it only in a command or a URL to copy.
    Beside,
}

/// Each query that a notice can suggest, with an example of its value.
const EXAMPLES: &[(&str, &str)] = &[
    ("about", "WORDS"),
    ("ask", "QUESTION"),
    ("bytes", "A-B"),
    ("count_by", "FIELD"),
    ("fields", "A,B"),
    ("items", "A-B"),
    ("lines", "A-B"),
    ("outline", ""),
    ("search", "REGEX"),
    ("select", "POINTER"),
    ("sql", "SELECT ... FROM items"),
];

impl NoticeParts {
    /// The notice of a page that reads on from its end, and suggests the queries of these `names`.
    pub(crate) fn new(shown: String, more: bool, names: &[&str]) -> Self {
        let example = |name: &&str| EXAMPLES.iter().copied().find(|it| it.0 == *name);
        Self { shown, more, restarts: false, queries: names.iter().filter_map(example).collect() }
    }

    /// A model's answer costs more than the likeliest query, so it is suggested second.
    pub(crate) fn suggest_ask(&mut self) {
        let ask = Self::new(String::new(), false, &["ask"]).queries;
        let at = self.queries.len().min(1);
        self.queries.splice(at..at, ask);
    }
}

impl<'a> NoticeOptions<'a> {
    /// The longest token that a page has room for.
    pub const MAX_TOKEN: usize = 64;

    /// The cap outranks a token that is longer than the room kept for it.
    pub(crate) fn usable_token(&self) -> Option<&'a str> {
        self.token.filter(|token| escaped_len(token) <= Self::MAX_TOKEN)
    }

    /// One line that takes at most `room` bytes, even inside a JSON string.
    pub(crate) fn compose(&self, parts: &NoticeParts, room: usize, place: TokenPlace) -> String {
        const ASSURANCE: &str = "The source is stored intact; do not rerun the tool.";
        const APOLOGY: &str =
            "The rest is unavailable, because Weir could not store it. Ask the tool for less.";
        let token = self.usable_token();
        let is_readable = token.is_some() && *self.continue_via != ContinueVia::Nowhere;
        let assurance = if is_readable && self.intact { ASSURANCE } else { "" };
        let (directions, alternatives) = match token {
            None => (APOLOGY.to_owned(), String::new()),
            Some(token) => self.fitting_directions(parts, (token, place), assurance, room),
        };

        // Each sentence has a rank, which decides whether it fits, and a place in the line.
        let ranked = [(0, parts.shown.as_str()), (3, directions.as_str())]
            .into_iter()
            .chain(self.remarks.iter().map(|remark| (1, remark.as_str())))
            .chain([(2, assurance), (4, alternatives.as_str())]);
        let mut left = room + 1;
        let fits = |(_, sentence): &(u8, &str)| {
            let rest = left.checked_sub(escaped_len(sentence) + 1).filter(|_| !sentence.is_empty());
            rest.inspect(|&rest| left = rest).is_some()
        };
        let mut kept: Vec<_> = ranked.filter(fits).collect();
        kept.sort_by_key(|&(place, _)| place);
        let sentences: Vec<_> = kept.into_iter().map(|(_, sentence)| sentence).collect();
        sentences.join(" ").replace(char::is_control, " ")
    }

    /// The fullest notice within `room` that stands for a whole result. The shortest is the bare
    /// token, whatever the room.
    pub(crate) fn placeholder(&self, parts: &NoticeParts, room: usize) -> String {
        let notice = |text: &str| format!("[weir: {}]", text.replace(char::is_control, " "));
        let Some(token) = self.usable_token() else { return notice("Not shown, and not stored.") };
        let (directions, _) = self.directions(parts, &[], token, TokenPlace::Inline);
        let fuller = [format!("{} {directions}", parts.shown), format!("Not shown. {directions}")];
        let fitting = fuller.iter().map(|text| notice(text)).find(|notice| notice.len() <= room);
        fitting.unwrap_or_else(|| notice(token))
    }

    /// Directions with as many queries as leave room for the remarks. Two queries outrank the `assurance`.
    fn fitting_directions(
        &self,
        parts: &NoticeParts,
        (token, place): (&str, TokenPlace),
        assurance: &str,
        room: usize,
    ) -> (String, String) {
        let cost = |sentence: &str| escaped_len(sentence) + usize::from(!sentence.is_empty());
        let left = (room + 1).saturating_sub(cost(&parts.shown));
        let remarks: usize = self.remarks.iter().map(|remark| cost(remark)).sum();
        let with = |count| self.directions(parts, &parts.queries[..count], token, place);
        let ample = (1..=parts.queries.len()).rev().find_map(|count| {
            let (main, others) = with(count);
            let assurance = if count > 2 { cost(assurance) } else { 0 };
            let is_fewest = count == 1 && parts.restarts;
            let optional = assurance + if is_fewest { 0 } else { cost(&others) };
            (remarks + cost(&main) + optional <= left).then_some((main, others))
        });
        ample.or_else(|| Some(with(0)).filter(|(main, _)| cost(main) <= left)).unwrap_or_else(
            || {
                // A text page has no other place for its token, so drop a long URL and keep the token.
                (format!("To go on, use token={token}"), String::new())
            },
        )
    }

    /// The main way to continue, and the alternatives.
    fn directions(
        &self,
        parts: &NoticeParts,
        queries: &[(&str, &str)],
        token: &str,
        place: TokenPlace,
    ) -> (String, String) {
        let is_beside = place == TokenPlace::Beside;
        let call = match self.continue_via {
            ContinueVia::Http(base) => format!("GET {base}/_weir/continue/{token}"),
            ContinueVia::Command(arguments) if arguments.is_empty() => format!("weir read {token}"),
            ContinueVia::Command(arguments) => format!("weir read {token} {arguments}"),
            ContinueVia::Tool(name) if is_beside => format!("call {name} with this token"),
            ContinueVia::Tool(name) => format!("call {name} with token={token}"),
            ContinueVia::Nowhere => {
                let reference =
                    if is_beside { String::new() } else { format!(" Reference: {token}") };
                let advice = format!("To see more, ask the tool for less at a time.{reference}");
                return (advice, String::new());
            }
        };
        let mut queries: Vec<_> = queries.iter().map(|&query| self.spell(query)).collect();
        let last = queries.pop().unwrap_or_default();
        let queries =
            if queries.is_empty() { last } else { format!("{} or {last}", queries.join(", ")) };

        if parts.more && !parts.restarts {
            let alternatives =
                if queries.is_empty() { queries } else { format!("(or add {queries})") };
            (format!("Next page: {call}"), alternatives)
        } else if queries.is_empty() {
            (format!("To query it: {call}"), String::new())
        } else {
            let alternatives = if parts.more { "(alone, it pages from the start)" } else { "" };
            (format!("Add {queries} to: {call}"), alternatives.to_owned())
        }
    }

    /// A query as this way of continuing writes it. One with no value is a flag.
    fn spell(&self, (name, value): (&str, &str)) -> String {
        let quoted = if value.contains(' ') { format!("'{value}'") } else { value.to_owned() };
        match (self.continue_via, value) {
            (ContinueVia::Http(_), "") => format!("?{name}"),
            (ContinueVia::Http(_), _) => format!("?{name}={}", value.replace(' ', "+")),
            (ContinueVia::Command(_), "") => format!("--{name}"),
            (ContinueVia::Command(_), _) => format!("--{} {quoted}", name.replace('_', "-")),
            (_, "") => format!("{name}=true"),
            _ => format!("{name}={quoted}"),
        }
    }
}

/// Names a JSON pointer in a sentence, unless it is the root or too long to be worth the room.
pub(crate) fn located(path: &str) -> String {
    if path.is_empty() || escaped_len(path) > 40 { String::new() } else { format!(" at {path}") }
}

/// Says which lines of `part` a page holds, when its `content` is exact and follows `lines_before`.
pub(crate) fn extent(part: &Part, lines_before: usize, content: &[u8]) -> String {
    let (size, lines) = Text::Plain(content).measure();
    let range = numbered("line", lines_before + 1, lines);
    format!("{range} of {}{} ({size} of {} bytes)", part.lines, located(&part.path), part.total)
}

/// A range of `count` things from `first`, as a reader would write it.
pub(crate) fn numbered(noun: &str, first: usize, count: usize) -> String {
    match count {
        0 => format!("no {noun}s"),
        1 => format!("{noun} {first}"),
        _ => format!("{noun}s {first}-{}", first + count - 1),
    }
}
