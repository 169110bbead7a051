//! Warnings about a valid policy that may not do what its author expects.

use jiff::civil::Date;
use serde::Serialize;

use crate::{Policy, ViewName};

/// Something in a policy that has no effect. `exemption`, `rule` and `by` are indexes from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Warning<'a> {
    #[error("exemptions[{exemption}] (`{tool}`, owned by {owner}) lapsed after {expires}")]
    LapsedExemption { exemption: usize, tool: &'a str, owner: &'a str, expires: Date },
    #[error(
        "rules[{rule}] (`{tool}`) can never match, because rules[{by}] takes all its calls first"
    )]
    ShadowedRule { rule: usize, tool: &'a str, by: usize },
    #[error(
        "rules[{rule}] treats results as text (`view: {view}`), so its item settings do nothing"
    )]
    ItemsUnderTextView { rule: usize, view: ViewName },
    #[error(
        "without an `extraction` section, Weir answers `on_unshapable_response: micro_context` with its deterministic cut"
    )]
    MicroContext,
}

impl Policy {
    /// Lists the parts of the policy that have no effect as of `today`.
    pub fn warnings(&self, today: Date) -> Vec<Warning<'_>> {
        let mut warnings = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            let mut earlier = self.rules[..index].iter();
            if let Some(by) = earlier.position(|other| other.selector.shadows(&rule.selector))
                && !rule.forbids_extraction
            {
                warnings.push(Warning::ShadowedRule {
                    rule: index,
                    tool: rule.selector.tool(),
                    by,
                });
            }
            if let Some(view) = rule.terms.view.or(self.defaults.view)
                && view.reads_as_text()
                && (rule.items_at.is_some() || rule.terms.initial_items.is_some())
            {
                warnings.push(Warning::ItemsUnderTextView { rule: index, view });
            }
        }
        let lapsed =
            self.exemptions.iter().enumerate().filter(|(_, exemption)| !exemption.is_active(today));
        warnings.extend(lapsed.map(|(index, exemption)| Warning::LapsedExemption {
            exemption: index,
            tool: exemption.selector.tool(),
            owner: &exemption.owner,
            expires: exemption.expires,
        }));
        let lacks_model = self.asks_for_micro_context && !self.has_extraction();
        warnings.extend(lacks_model.then_some(Warning::MicroContext));
        warnings
    }
}
