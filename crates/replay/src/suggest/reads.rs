//! The allowance that a tool's continuations call for.

use std::collections::HashMap;
use std::fmt;

use weir_policy::Allowance;

use super::Size;

/// With fewer pages, the fifth that is kept for queries would be no page at all.
const MIN_PAGES: u64 = 5;

/// The deepest of this many reads is deeper than nine reads in ten, with 95% confidence.
const MIN_RESULTS_TO_SHRINK: usize = 30;

/// How far one tool's results were read.
#[derive(Debug, Default)]
pub(super) struct Reads {
    /// The number of continuation pages that were read, by result.
    pages: HashMap<String, u64>,
    /// The largest allowance that a result had.
    granted: Allowance,
    budget_spent_count: u64,
}

impl Reads {
    /// `charge` is the page's size, and the allowance that it left.
    pub(super) fn add_page(&mut self, result: String, charge: Option<(Size, Allowance)>) {
        *self.pages.entry(result).or_default() += 1;
        if let Some((page, left)) = charge {
            let before = Allowance {
                bytes: left.bytes.saturating_add(page.bytes),
                items: left.items.saturating_add(page.items),
                pages: left.pages.saturating_add(1),
            };
            self.granted = larger(self.granted, before);
        }
    }

    pub(super) fn add_refusal(&mut self) {
        self.budget_spent_count += 1;
    }

    /// Twice the deepest read, for pages that were of the size `old` and will be of the size `new`.
    /// None if the allowance never ran out and too few results were read to say that less would do.
    pub(super) fn allowance(&self, old: Size, new: Size) -> Option<Allowance> {
        let deepest = self.deepest().saturating_mul(old.bytes.div_ceil(new.bytes.max(1)));
        let pages = deepest.saturating_mul(2).max(MIN_PAGES);
        let needed = Allowance {
            bytes: new.bytes.saturating_mul(pages),
            items: new.items.saturating_mul(pages),
            pages,
        };
        if self.budget_spent_count > 0 {
            Some(larger(needed, self.granted))
        } else {
            (self.pages.len() >= MIN_RESULTS_TO_SHRINK).then_some(needed)
        }
    }

    fn deepest(&self) -> u64 {
        self.pages.values().copied().max().unwrap_or(0)
    }
}

impl fmt::Display for Reads {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Readers took up to {} more pages of {} results, and ran out {} times.",
            self.deepest(),
            self.pages.len(),
            self.budget_spent_count
        )
    }
}

fn larger(a: Allowance, b: Allowance) -> Allowance {
    Allowance {
        bytes: a.bytes.max(b.bytes),
        items: a.items.max(b.items),
        pages: a.pages.max(b.pages),
    }
}
