//! Remarks on a valid policy that may not do what its author expects.

use std::fmt;

use jiff::civil::Date;
use serde::Serialize;

use crate::{Policy, ViewName};

/// Something in a policy that has no effect. Indexes count from 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "code", rename_all = "snake_case")]
pub enum Note<'a> {
    /// An exemption's last day has passed.
    LapsedExemption {
        /// Its index.
        exemption: usize,
        /// Its tool or glob.
        tool: &'a str,
        /// Who answers for it.
        owner: &'a str,
        /// Its last day.
        expires: Date,
    },
    /// An earlier rule takes every call that this one matches.
    ShadowedRule {
        /// Its index.
        rule: usize,
        /// Its tool or glob.
        tool: &'a str,
        /// The earlier rule's index.
        by: usize,
    },
    /// A rule speaks of items, but its view treats results as text.
    ItemsUnderTextView {
        /// Its index.
        rule: usize,
        /// Its view.
        view: ViewName,
    },
    /// The policy has `on_unshapable_response`.
    MicroContext,
}

impl Policy {
    /// Lists the parts of the policy that have no effect as of `today`.
    pub fn notes(&self, today: Date) -> Vec<Note<'_>> {
        let mut notes = Vec::new();
        for (index, rule) in self.rules.iter().enumerate() {
            if let Some(by) = self.rules[..index]
                .iter()
                .position(|earlier| earlier.selector.shadows(&rule.selector))
            {
                notes.push(Note::ShadowedRule { rule: index, tool: rule.selector.tool(), by });
            }
            if let Some(view) = rule.layer.view.filter(|&view| view != ViewName::Auto)
                && (rule.items_at.is_some() || rule.layer.initial_items.is_some())
            {
                notes.push(Note::ItemsUnderTextView { rule: index, view });
            }
        }
        let lapsed =
            self.exemptions.iter().enumerate().filter(|(_, exemption)| !exemption.is_live(today));
        notes.extend(lapsed.map(|(index, exemption)| Note::LapsedExemption {
            exemption: index,
            tool: exemption.selector.tool(),
            owner: &exemption.owner,
            expires: exemption.expires,
        }));
        notes.extend(self.asks_for_micro_context.then_some(Note::MicroContext));
        notes
    }
}

impl fmt::Display for Note<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::LapsedExemption { exemption, tool, owner, expires } => {
                write!(
                    f,
                    "exemptions[{exemption}] (`{tool}`, owned by {owner}) lapsed after {expires}"
                )
            }
            Self::ShadowedRule { rule, tool, by } => {
                write!(
                    f,
                    "rules[{rule}] (`{tool}`) can never match, because rules[{by}] takes all its calls first"
                )
            }
            Self::ItemsUnderTextView { rule, view } => {
                write!(
                    f,
                    "rules[{rule}] treats results as text (`view: {view}`), so its item settings do nothing"
                )
            }
            Self::MicroContext => f.write_str(
                "Weir answers `on_unshapable_response: micro_context` with its deterministic cut",
            ),
        }
    }
}
