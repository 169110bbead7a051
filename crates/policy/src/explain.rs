//! Works out a call's terms, keeping the source of each value.

use std::fmt;

use jiff::civil::Date;
use serde::{Serialize, Serializer};

use crate::selector::select;
use crate::terms::Layer;
use crate::{Allowance, Cap, Contract, Exemption, Policy, Terms, Tool, ViewName};

/// Where a value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The overrides of a derived policy.
    Override,
    /// The rule with this index, from 0.
    Rule(usize),
    /// The policy's default budget, ceiling or media limit.
    Policy,
    /// The embedded policy.
    Embedded,
}

/// A value and its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Sourced<T> {
    /// The value in effect.
    pub value: T,
    /// Who set it.
    pub source: Source,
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
    pub rule: Option<usize>,
}

impl Policy {
    /// The budget of a call to `tool` on `route`.
    pub fn terms<'t>(&self, route: &str, tool: impl Into<Tool<'t>>) -> Terms<'_> {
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
            rule: explained.rule,
        }
    }

    /// The same as [`terms`](Self::terms), with the source of each value.
    pub fn explain<'t>(&self, route: &str, tool: impl Into<Tool<'t>>) -> Explanation<'_> {
        let tool = tool.into();
        let rules =
            self.rules.iter().enumerate().map(|(index, rule)| (&rule.selector, (index, rule)));
        let rule = select(rules, route, tool);

        let overrides = self.overrides.iter().rev().filter(|(name, _)| name == tool.name());
        let layers = overrides
            .map(|(_, layer)| (Source::Override, layer))
            .chain(rule.map(|(index, rule)| (Source::Rule(index), &rule.layer)))
            .chain([(Source::Policy, &self.base)]);

        // The fallbacks are the values in `embedded.yaml`, and a test holds the two together.
        Explanation {
            initial_bytes: first(layers.clone(), |layer| layer.initial_bytes, 16 << 10),
            initial_items: first(layers.clone(), |layer| layer.initial_items, 100),
            continuation_bytes: first(layers.clone(), |layer| layer.continuation_bytes, 512 << 10),
            continuation_items: first(layers.clone(), |layer| layer.continuation_items, 5000),
            continuation_pages: first(layers.clone(), |layer| layer.continuation_pages, 50),
            view: first(layers.clone(), |layer| layer.view, ViewName::Auto),
            ceiling: first(layers.clone(), |layer| layer.ceiling, 4 << 20),
            media: first(layers, |layer| layer.media, 5 << 20),
            items_at: rule.and_then(|(index, rule)| {
                Some(Sourced { value: rule.items_at.as_deref()?, source: Source::Rule(index) })
            }),
            rule: rule.map(|(index, _)| index),
        }
    }

    /// The exemptions that cover a call on `today`, the date in UTC. Whether one with `calls` has any
    /// left is for the caller to count, so those come last.
    pub fn exemptions(
        &self,
        route: &str,
        tool: Tool<'_>,
        session: Option<&str>,
        today: Date,
    ) -> impl Iterator<Item = &Exemption> {
        let covers = move |exemption: &&Exemption| {
            exemption.is_live(today)
                && exemption.selector.matches(route, tool)
                && exemption.session.as_deref().is_none_or(|own| Some(own) == session)
        };
        let counted = move |counted| {
            self.exemptions
                .iter()
                .filter(covers)
                .filter(move |exemption| exemption.calls.is_some() == counted)
        };
        counted(false).chain(counted(true))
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

fn first<'a, T>(
    mut layers: impl Iterator<Item = (Source, &'a Layer)>,
    get: impl Fn(&Layer) -> Option<T>,
    embedded: T,
) -> Sourced<T> {
    let set = layers.find_map(|(source, layer)| Some(Sourced { value: get(layer)?, source }));
    set.unwrap_or(Sourced { value: embedded, source: Source::Embedded })
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Override => f.write_str("override"),
            Self::Rule(index) => write!(f, "rules[{index}]"),
            Self::Policy => f.write_str("policy"),
            Self::Embedded => f.write_str("embedded"),
        }
    }
}

impl Serialize for Source {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
