//! The rule that one tool's traffic calls for, and the policy that holds them all.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;
use weir_policy::{Allowance, Cap, Policy, ToolPattern};
use weir_settings::{ByteSize, Name};

use super::{Size, ToolTraffic, Traffic};

/// A cut to half or more of a result saves less than the turn that reading on costs.
const NEAR_MISS_FACTOR: u64 = 2;

/// With fewer pages, the fifth that is kept for queries would be no page at all.
const MIN_PAGES: u64 = 5;

impl Traffic {
    /// A policy with a rule for each tool that needs one. None if there were no results.
    pub fn suggestion(&self) -> Option<String> {
        let (name, default) = (json!(self.policy.as_ref()?.name), self.most_common_cap());
        let mut yaml = format!(
            "# Rules for the tools whose results did not fit. Receipts do not tell of a policy's views,\n\
             # contracts or exemptions, so merge these into yours, and replay before you enforce.\n\
             kind: fak/tool-result-budget\nversion: 1.0.0\nname: {name}\nmode: observe\n\
             default:\n  initial: {}\nrules:",
            initial(default)
        );
        let before = yaml.len();
        for ((tool, route), traffic) in &self.tools {
            // A client chose the tool's name, and a policy may be unable to hold it.
            let is_nameable = Name::try_from(tool.clone()).is_ok();
            let Some((why, budget)) = traffic.rule(default).filter(|_| is_nameable) else {
                continue;
            };
            let _ = write!(yaml, "\n  # {why}\n  - tool: {}", json!(ToolPattern::literal(tool)));
            if self
                .tools
                .keys()
                .any(|(other_tool, other_route)| other_tool == tool && other_route != route)
            {
                let _ = write!(yaml, "\n    route: {}", json!(route));
            }
            yaml += &budget;
        }
        if yaml.len() == before {
            yaml += " []";
        }
        Some(yaml)
    }

    /// The cap that most tools had. In `off` none is recorded.
    fn most_common_cap(&self) -> Size {
        let mut counts = BTreeMap::<Size, usize>::new();
        for cap in self.tools.values().filter_map(|traffic| traffic.cap) {
            *counts.entry(cap).or_default() += 1;
        }
        let Cap { bytes, items } = Policy::embedded().terms("", "").initial;
        counts
            .into_iter()
            .rev()
            .max_by_key(|&(_, count)| count)
            .map_or(Size { bytes, items }, |(cap, _)| cap)
    }
}

impl ToolTraffic {
    /// Why the tool needs a rule, and that rule's budget as YAML.
    fn rule(&self, default: Size) -> Option<(String, String)> {
        let (cap, p95) = (self.cap.unwrap_or(default), self.p95()?);
        let over = self.sizes.iter().filter(|size| !size.fits(cap)).count();
        let mut why = format!("{over} of {} results were over the cap", self.sizes.len());
        if over == 0 {
            let kept = format!("\n    initial: {}", initial(cap));
            return (cap != default).then_some((why + ", which is this tool's own.", kept));
        }
        let near = Size {
            bytes: cap.bytes.saturating_mul(NEAR_MISS_FACTOR),
            items: cap.items.saturating_mul(NEAR_MISS_FACTOR),
        };
        let cap = if p95.fits(near) && !p95.fits(cap) {
            why += ", mostly by little, so it rises to pass 95% of them.";
            Size {
                bytes: cap.bytes.max(p95.bytes.next_multiple_of(1024)),
                items: cap.items.max(p95.items),
            }
        } else {
            let _ = write!(why, "; 95% were within {} bytes.", p95.bytes);
            cap
        };
        let mut budget = format!("\n    initial: {}", initial(cap));
        if let Some(Allowance { bytes, items, pages }) = self.allowance(cap) {
            let _ = write!(
                budget,
                "\n    continuation: {{bytes: {}, items: {items}, pages: {pages}}}",
                ByteSize(bytes)
            );
            let _ = write!(
                why,
                " Readers took up to {} more pages, and ran out {} times.",
                self.max_pages_read(),
                self.budget_spent_count
            );
        }
        Some((why, budget))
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

    fn max_pages_read(&self) -> u64 {
        self.pages.values().copied().max().unwrap_or(0)
    }

    /// Allows twice the most pages that were read: less if the allowance was little used, more if it ran out.
    fn allowance(&self, cap: Size) -> Option<Allowance> {
        let pages = (2 * self.max_pages_read()).max(MIN_PAGES);
        (self.max_pages_read() > 0 || self.budget_spent_count > 0).then(|| Allowance {
            bytes: cap.bytes.saturating_mul(pages),
            items: cap.items.saturating_mul(pages),
            pages,
        })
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
