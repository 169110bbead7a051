//! The rule that one tool's traffic calls for, and the policy that holds them all.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;
use weir_policy::{Allowance, Cap, Policy, ToolPattern};
use weir_settings::{ByteSize, Name};

use super::caps::ChosenCap;
use super::{CapChoice, Size, ToolTraffic, Traffic};

/// A cut to half or more of a result saves less than the turn that reading on costs.
const NEAR_MISS_FACTOR: u64 = 2;

const HEADER: &str = "\
# Rules for the tools that need a budget of their own. Receipts and reports do not tell of a policy's
# views, contracts or exemptions, so merge these into yours, and replay before you enforce.
kind: fak/tool-result-budget
version: 1.0.0";

/// What holds for a tool that has no rule.
#[derive(Clone, Copy)]
struct Defaults {
    /// The cap that most tools had in the receipts.
    recorded: Size,
    /// The cap and the allowance of the suggested policy.
    cap: Size,
    allowance: Allowance,
}

/// How one tool's budget differs from the default, and why.
struct Rule {
    why: String,
    cap: Option<Size>,
    allowance: Option<Allowance>,
}

impl Traffic {
    /// A policy with a rule for each tool that needs one. A cap in `caps` outranks what the sizes of
    /// results call for. None if there is nothing to go by.
    pub fn suggestion(&self, caps: Option<&CapChoice>) -> Option<String> {
        let name = json!(caps.map(|caps| &caps.policy).or(self.policy.as_ref())?.name);
        let (defaults, no_traffic) = (self.defaults(caps), ToolTraffic::default());
        let mut yaml = format!("{HEADER}\nname: {name}\nmode: observe\ndefault:");
        if let Some(caps) = caps {
            let _ = write!(yaml, "\n  # {}", caps.default.why);
        }
        let _ = write!(yaml, "\n  initial: {}\nrules:", initial(defaults.cap));

        let mut tools = BTreeMap::<&str, Vec<_>>::new();
        for ((tool, route), traffic) in &self.tools {
            tools.entry(tool).or_default().push((route.as_str(), traffic));
        }
        for tool in caps.iter().flat_map(|caps| caps.tools.keys()) {
            tools.entry(tool).or_insert_with(|| vec![("", &no_traffic)]);
        }
        // A client chose the tool's name, and a policy may be unable to hold it.
        tools.retain(|&tool, _| Name::try_from(tool.to_owned()).is_ok());
        let before = yaml.len();
        for (tool, routes) in tools {
            let chosen = caps.and_then(|caps| caps.tools.get(tool));
            for &(route, traffic) in &routes {
                if let Some(rule) = traffic.rule(defaults, chosen) {
                    rule.write(&mut yaml, tool, (routes.len() > 1).then_some(route));
                }
            }
        }
        if yaml.len() == before {
            yaml += " []";
        }
        Some(yaml)
    }

    fn defaults(&self, caps: Option<&CapChoice>) -> Defaults {
        let mut counts = BTreeMap::<Size, usize>::new();
        for cap in self.tools.values().filter_map(|traffic| traffic.cap) {
            *counts.entry(cap).or_default() += 1;
        }
        let embedded = Policy::embedded();
        let terms = embedded.terms("", "");
        let Cap { bytes, items } = terms.initial;
        // In `off` no cap is recorded.
        let most_common = counts.into_iter().rev().max_by_key(|&(_, count)| count);
        let recorded = most_common.map_or(Size { bytes, items }, |(cap, _)| cap);
        let cap = caps.map_or(recorded, |caps| Size { bytes: caps.default.bytes, ..recorded });
        Defaults { recorded, cap, allowance: terms.continuation }
    }
}

impl ToolTraffic {
    /// None if the rule would only repeat the default.
    fn rule(&self, defaults: Defaults, chosen: Option<&ChosenCap>) -> Option<Rule> {
        let old = self.cap.unwrap_or(defaults.recorded);
        let (cap, mut why) = match chosen {
            Some(chosen) => (Size { bytes: chosen.bytes, ..old }, chosen.why.clone()),
            None if old == defaults.recorded => self.cap_for_sizes(defaults.cap)?,
            None => self.cap_for_sizes(old)?,
        };
        let allowance = self.reads.allowance(old, cap).filter(|&own| own != defaults.allowance);
        if allowance.is_some() {
            let _ = write!(why, " {}", self.reads);
        }
        let cap = (cap != defaults.cap).then_some(cap);
        (cap.is_some() || allowance.is_some()).then_some(Rule { why, cap, allowance })
    }

    /// The cap that should follow `cap`, and why. None if the tool had no results.
    fn cap_for_sizes(&self, cap: Size) -> Option<(Size, String)> {
        let p95 = self.p95()?;
        let over = self.sizes.iter().filter(|size| !size.fits(cap)).count();
        let why = format!("{over} of {} results were over the cap", self.sizes.len());
        let near = Size {
            bytes: cap.bytes.saturating_mul(NEAR_MISS_FACTOR),
            items: cap.items.saturating_mul(NEAR_MISS_FACTOR),
        };
        Some(if p95.fits(near) && !p95.fits(cap) {
            let raised = Size {
                bytes: cap.bytes.max(p95.bytes.next_multiple_of(1024)),
                items: cap.items.max(p95.items),
            };
            (raised, why + ", mostly by little, so it rises to pass 95% of them.")
        } else {
            (cap, format!("{why}, which stays; 95% were within {} bytes.", p95.bytes))
        })
    }

    /// The size that 95% of the tool's results were within.
    fn p95(&self) -> Option<Size> {
        let percentile = |of: fn(&Size) -> u64| {
            let mut values: Vec<_> = self.sizes.iter().map(of).collect();
            values.sort_unstable();
            values.get((values.len() * 95).div_ceil(100).checked_sub(1)?).copied()
        };
        Some(Size { bytes: percentile(|size| size.bytes)?, items: percentile(|size| size.items)? })
    }
}

impl Rule {
    fn write(&self, yaml: &mut String, tool: &str, route: Option<&str>) {
        let _ = write!(yaml, "\n  # {}\n  - tool: {}", self.why, json!(ToolPattern::literal(tool)));
        if let Some(route) = route {
            let _ = write!(yaml, "\n    route: {}", json!(route));
        }
        if let Some(cap) = self.cap {
            let _ = write!(yaml, "\n    initial: {}", initial(cap));
        }
        if let Some(Allowance { bytes, items, pages }) = self.allowance {
            let _ = write!(
                yaml,
                "\n    continuation: {{bytes: {}, items: {items}, pages: {pages}}}",
                ByteSize(bytes)
            );
        }
    }
}

impl Size {
    fn fits(self, cap: Self) -> bool {
        self.bytes <= cap.bytes && self.items <= cap.items
    }
}

fn initial(cap: Size) -> String {
    format!("{{bytes: {}, items: {}}}", ByteSize(cap.bytes), cap.items)
}
