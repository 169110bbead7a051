//! Works out a call's terms, keeping the source of each value.

use std::fmt;

use jiff::civil::Date;
use serde::{Serialize, Serializer};

use crate::terms::PartialTerms;
use crate::{Allowance, Cap, Contract, Exemption, Policy, Terms, Tool, ViewName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueSource {
    /// The overrides of a derived policy.
    Override,
    /// The rule with this index, from 0.
    Rule(usize),
    /// The policy's default budget, ceiling or media limit.
    Policy,
    Embedded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sourced<T> {
    pub value: T,
    pub source: ValueSource,
}

impl<T> Sourced<T> {
    /// Converts the value and keeps its source.
    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Sourced<U> {
        Sourced { value: convert(self.value), source: self.source }
    }
}

/// A call's [`Terms`], with the source of each.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Explanation<'a> {
    pub initial_bytes: Sourced<u64>,
    pub initial_items: Sourced<u64>,
    pub continuation_bytes: Sourced<u64>,
    pub continuation_items: Sourced<u64>,
    pub continuation_pages: Sourced<u64>,
    pub view: Sourced<ViewName>,
    pub items_at: Option<Sourced<&'a str>>,
    pub ceiling: Sourced<u64>,
    pub media: Sourced<u64>,
    /// The model that may read the results.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extraction_model: Option<&'a str>,
    pub rule: Option<usize>,
}

impl Policy {
    /// The budget of a call to `tool` on `route`.
    pub fn terms<'t>(&self, route: &str, tool: impl Into<Tool<'t>>) -> Terms<'_> {
        let tool = tool.into();
        let explained = self.explain(route, tool);
        Terms {
            initial: Cap {
                bytes: explained.initial_bytes.value,
                items: explained.initial_items.value,
            },
            continuation: Allowance {
                bytes: explained.continuation_bytes.value,
                items: explained.continuation_items.value,
                pages: explained.continuation_pages.value,
            },
            view: explained.view.value,
            items_at: explained.items_at.map(|pointer| pointer.value),
            ceiling: explained.ceiling.value,
            media: explained.media.value,
            extraction: self.extraction(route, tool),
            extracts_unprompted: self.extracts_unprompted(),
            rule: explained.rule,
        }
    }

    /// The same as [`terms`](Self::terms), with the source of each value.
    pub fn explain<'t>(&self, route: &str, tool: impl Into<Tool<'t>>) -> Explanation<'_> {
        let tool = tool.into();
        let rules = self.rules.iter().enumerate();
        let matching = rules.filter(|(_, rule)| rule.selector.matches(route, tool));
        // An exact name beats a glob, and then the first match wins.
        let rule = matching.min_by_key(|(_, rule)| rule.selector.is_glob());

        let overrides = self
            .overrides
            .iter()
            .rev()
            .filter(|(name, _)| name.as_deref().is_none_or(|name| name == tool.name()));
        let sources = overrides
            .map(|(_, terms)| (ValueSource::Override, terms))
            .chain(rule.map(|(index, rule)| (ValueSource::Rule(index), &rule.terms)))
            .chain([(ValueSource::Policy, &self.defaults)]);

        // The fallbacks are the values in `embedded.yaml`, and a test holds the two together.
        Explanation {
            initial_bytes: resolve(sources.clone(), |terms| terms.initial_bytes, 16 << 10),
            initial_items: resolve(sources.clone(), |terms| terms.initial_items, 100),
            continuation_bytes: resolve(
                sources.clone(),
                |terms| terms.continuation_bytes,
                512 << 10,
            ),
            continuation_items: resolve(sources.clone(), |terms| terms.continuation_items, 5000),
            continuation_pages: resolve(sources.clone(), |terms| terms.continuation_pages, 50),
            view: resolve(sources.clone(), |terms| terms.view, ViewName::Auto),
            ceiling: resolve(sources.clone(), |terms| terms.ceiling, 4 << 20),
            media: resolve(sources, |terms| terms.media, 5 << 20),
            items_at: rule.and_then(|(index, rule)| {
                Some(Sourced { value: rule.items_at.as_deref()?, source: ValueSource::Rule(index) })
            }),
            extraction_model: self.extraction(route, tool).map(|terms| &*terms.model),
            rule: rule.map(|(index, _)| index),
        }
    }

    /// The exemptions that cover a call on `today`, the date in UTC. Exemptions limited by `calls`
    /// come last, because the caller has to count what is left of them.
    pub fn exemptions(
        &self,
        route: &str,
        tool: Tool<'_>,
        session: Option<&str>,
        today: Date,
    ) -> impl Iterator<Item = &Exemption> {
        let covers = move |exemption: &&Exemption| {
            exemption.is_active(today)
                && exemption.selector.matches(route, tool)
                && exemption.session.as_deref().is_none_or(|only| Some(only) == session)
        };
        let covering = self.exemptions.iter().filter(covers);
        let unlimited = covering.clone().filter(|exemption| exemption.calls.is_none());
        unlimited.chain(covering.filter(|exemption| exemption.calls.is_some()))
    }

    /// Whether any exemption is limited to a number of calls.
    pub fn counts_calls(&self) -> bool {
        self.exemptions.iter().any(|exemption| exemption.calls.is_some())
    }

    /// The contracts that may lower an argument of a call.
    pub fn contracts(&self, route: &str, tool: &str) -> impl Iterator<Item = &Contract> {
        self.contracts.iter().filter(move |contract| {
            contract.safe_to_reduce && contract.selector.matches(route, tool.into())
        })
    }
}

/// The value from the first of `sources` that sets it, or else `embedded`.
fn resolve<'a, T>(
    mut sources: impl Iterator<Item = (ValueSource, &'a PartialTerms)>,
    get: impl Fn(&PartialTerms) -> Option<T>,
    embedded: T,
) -> Sourced<T> {
    let set = sources.find_map(|(source, terms)| Some(Sourced { value: get(terms)?, source }));
    set.unwrap_or(Sourced { value: embedded, source: ValueSource::Embedded })
}

impl fmt::Display for ValueSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Override => f.write_str("override"),
            Self::Rule(index) => write!(f, "rules[{index}]"),
            Self::Policy => f.write_str("policy"),
            Self::Embedded => f.write_str("embedded"),
        }
    }
}

impl Serialize for ValueSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
