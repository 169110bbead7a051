//! Finds the rules that no replayed call matched, which are often misspelt.

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;
use weir_pipeline::Call;
use weir_policy::Policy;
use weir_settings::printable;

/// Notes which of a policy's rules the calls match.
#[derive(Debug)]
pub(crate) struct RuleCoverage<'a> {
    policy: &'a Policy,
    matched: BTreeSet<usize>,
    /// Each tool that was called, with its route.
    seen: BTreeSet<(String, String)>,
}

/// A rule that matched no case.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct UnmatchedRule {
    /// The rule's index, from 0.
    rule: usize,
    tool: String,
    route: Option<String>,
    /// The replayed tool whose name is most like the rule's.
    nearest_tool: Option<String>,
    /// The route of that tool, if the rule names a route.
    nearest_route: Option<String>,
}

impl<'a> RuleCoverage<'a> {
    pub(crate) fn new(policy: &'a Policy) -> Self {
        Self { policy, matched: BTreeSet::new(), seen: BTreeSet::new() }
    }

    pub(crate) fn add(&mut self, call: &Call) {
        self.matched.extend(self.policy.matching_rules(&call.route, call.tool()));
        self.seen.insert((call.tool.clone(), call.route.clone()));
    }

    pub(crate) fn unmatched(&self) -> Vec<UnmatchedRule> {
        let rules = self.policy.rule_scopes().enumerate();
        rules
            .filter(|(rule, _)| !self.matched.contains(rule))
            .map(|(rule, (tool, route))| {
                let nearest = self.nearest(tool);
                UnmatchedRule {
                    rule,
                    tool: tool.to_owned(),
                    route: route.map(str::to_owned),
                    nearest_tool: nearest.map(|(tool, _)| tool.clone()),
                    nearest_route: route.and(nearest).map(|(_, route)| route.clone()),
                }
            })
            .collect()
    }

    /// Compares pairs of letters, which finds a name behind a runtime's prefix as well as a typo.
    fn nearest(&self, pattern: &str) -> Option<&(String, String)> {
        let pattern = pattern.to_lowercase();
        let similarity = |tool: &str| strsim::sorensen_dice(&pattern, &tool.to_lowercase());
        self.seen.iter().max_by(|(a, _), (b, _)| similarity(a).total_cmp(&similarity(b)))
    }
}

impl fmt::Display for UnmatchedRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |tool: &str, route: Option<&str>| {
            let route = route.map(|route| format!(" on the route `{}`", printable(route)));
            format!("`{}`{}", printable(tool), route.unwrap_or_default())
        };
        let own = name(&self.tool, self.route.as_deref());
        write!(f, "rules[{}] ({own}) matched nothing", self.rule)?;
        self.nearest_tool.as_deref().map_or(Ok(()), |tool| {
            write!(f, "; the nearest tool is {}", name(tool, self.nearest_route.as_deref()))
        })
    }
}
