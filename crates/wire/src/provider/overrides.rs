//! A request's model and its limit on output, which a policy on delegation may set.

use std::ops::Range;

use weir_json::Span;
use weir_json::splice::{Edit, quoted, set_member};

use crate::fields::elements;

/// What a request says about its output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputLimit {
    /// The limit that the request sets.
    pub asked: Option<u64>,
    /// The least limit that the provider would accept, or could give any answer within.
    pub least: u64,
    /// How many answers the request asks for.
    pub answers: u64,
}

impl Default for OutputLimit {
    fn default() -> Self {
        Self { asked: None, least: 1, answers: 1 }
    }
}

/// What a dialect finds of a request's output limit, and where a lower one would go.
#[derive(Debug, Default)]
pub struct OutputFields {
    pub(super) limit: OutputLimit,
    places: Vec<LimitPlace>,
    /// The value that names other models to try.
    fallbacks: Option<Range<usize>>,
}

/// A new limit replaces `range`, between `prefix` and `suffix`.
#[derive(Debug)]
struct LimitPlace {
    current: Option<u64>,
    range: Range<usize>,
    prefix: String,
    suffix: &'static str,
}

impl OutputFields {
    /// The limit is under any of `keys` in `holder`. The first key is the one to add.
    pub(super) fn at(holder: Span<'_>, keys: &[&str]) -> Self {
        let place = |current, (range, prefix)| LimitPlace { current, range, prefix, suffix: "" };
        let values = keys.iter().filter_map(|key| holder.get(key));
        let mut places: Vec<_> =
            values.map(|value| place(count(value), (value.range(), String::new()))).collect();
        if places.is_empty() {
            places.push(place(None, set_member(holder, keys[0], "")));
        }
        let asked = places.iter().filter_map(|place| place.current).max();
        Self { limit: OutputLimit { asked, ..OutputLimit::default() }, places, fallbacks: None }
    }

    /// The limit would go under `key` in an object `name`, which `holder` lacks.
    pub(super) fn in_new_object(holder: Span<'_>, name: &str, key: &str) -> Self {
        let (range, prefix) = set_member(holder, name, &format!("{{{}:", quoted(key)));
        let places = vec![LimitPlace { current: None, range, prefix, suffix: "}" }];
        Self { places, ..Self::default() }
    }

    /// Each of the `fallbacks` may have a limit of its own, and otherwise takes that of the request.
    pub(super) fn with_fallbacks(
        mut self,
        fallbacks: Option<Span<'_>>,
        read: impl Fn(Span<'_>) -> Self,
    ) -> Self {
        for Self { limit, places, .. } in elements(fallbacks).filter(|it| it.is_object()).map(read)
        {
            self.limit.asked = self.limit.asked.max(self.limit.asked.and(limit.asked));
            self.limit.least = self.limit.least.max(limit.least);
            self.places.extend(places.into_iter().filter(|place| place.current.is_some()));
        }
        Self { fallbacks: fallbacks.map(Span::range), ..self }
    }

    pub(super) fn at_least(mut self, tokens: u64) -> Self {
        self.limit.least = tokens;
        self
    }

    /// Thinking is spent from the same limit. Its `budget` is in the cached prefix, so it must stay.
    pub(super) fn thinking(self, budget: Option<Span<'_>>) -> Self {
        self.at_least(budget.and_then(count).unwrap_or(0).saturating_add(1))
    }

    pub(super) fn answers(mut self, answers: Option<Span<'_>>) -> Self {
        self.limit.answers = answers.and_then(count).unwrap_or(1).max(1);
        self
    }
}

/// Providers also take a count as `2.0`, and Gemini as `"2"`.
fn count(value: Span<'_>) -> Option<u64> {
    let written = value.raw().trim_matches('"');
    let (whole, fraction) = written.split_once('.').unwrap_or((written, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// Where a request's model and output limit are, so that they can be set after its parse is gone.
/// The default changes nothing.
#[derive(Debug, Default)]
pub struct Overrides {
    model: Option<Range<usize>>,
    model_name: Option<String>,
    fallbacks: Option<Range<usize>>,
    limits: Vec<LimitPlace>,
}

impl Overrides {
    /// `pending` are edits that the body gets first, which move whatever follows them.
    pub(super) fn new(model: Option<Span<'_>>, output: OutputFields, pending: &[Edit]) -> Self {
        let OutputFields { places: mut limits, mut fallbacks, .. } = output;
        let model_name = model.and_then(Span::as_str).map(Into::into);
        let mut model = model.map(Span::range);
        let ranges = limits.iter_mut().map(|limit| &mut limit.range);
        for place in ranges.chain(&mut model).chain(&mut fallbacks) {
            let earlier = pending.iter().filter(|(range, _)| range.end <= place.start);
            let start = earlier.fold(place.start, |at, (old, new)| at + new.len() - old.len());
            *place = start..start + place.len();
        }
        Self { model, model_name, fallbacks, limits }
    }

    /// The edits that lower the output limit to `tokens` or add one, and that name another `model`
    /// if the body names one. A request that is held to one model loses its fallbacks: the provider
    /// would refuse a list that was written for another.
    pub fn edits(&self, tokens: Option<u64>, model: Option<&str>) -> Vec<Edit> {
        let dropped = self.fallbacks.clone().filter(|_| model.is_some());
        let is_kept = |at: usize| !dropped.as_ref().is_some_and(|dropped| dropped.contains(&at));
        let limits = self.limits.iter().filter(|place| is_kept(place.range.start));
        let limits = limits.filter_map(|place| {
            let tokens = tokens.filter(|&tokens| place.current.is_none_or(|old| old > tokens))?;
            Some((place.range.clone(), format!("{}{tokens}{}", place.prefix, place.suffix)))
        });
        let name = model.filter(|_| model != self.model_name.as_deref()).map(quoted);
        let fallbacks = dropped.clone().map(|range| (range, "null".to_owned()));
        limits.chain(self.model.clone().zip(name)).chain(fallbacks).collect()
    }
}
