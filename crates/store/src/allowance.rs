//! Charging reads to a result's allowance, atomically across threads, processes and replicas.

use serde::{Deserialize, Serialize};

use crate::results::{Bookmark, ResultId};

/// How often a request may be repeated at no cost, as after a lost response.
pub(crate) const FREE_REPEATS: u64 = 2;

/// An amount of reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spend {
    /// Bytes of pages, notices included.
    pub bytes: u64,
    /// Items on those pages.
    pub items: u64,
    /// Pages.
    pub pages: u64,
}

impl Spend {
    /// What remains of this after `other`.
    #[must_use]
    pub fn less(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            items: self.items.saturating_sub(other.items),
            pages: self.pages.saturating_sub(other.pages),
        }
    }

    pub(crate) fn covers(self, cost: Self) -> bool {
        cost.bytes <= self.bytes && cost.items <= self.items && cost.pages <= self.pages
    }
}

/// The size of page that a request was first answered with. A repeat gets the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// The cap on bytes.
    pub bytes: u64,
    /// The cap on items.
    pub items: u64,
}

/// A page that is ready to leave, if it can be paid for.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    /// The result that it is a page of.
    pub result: ResultId,
    /// Identifies the request, so that a repeat is known.
    pub request: &'a [u8],
    /// The budget that it was cut to.
    pub grant: Grant,
    /// What it costs.
    pub cost: Spend,
    /// The most that may have been spent on the result afterwards.
    pub limit: Spend,
    /// Where its token leads.
    pub bookmark: Bookmark<'a>,
}

/// What became of a [`Charge`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Charged {
    /// The page may leave.
    Accepted {
        /// It was a free repeat.
        free: bool,
        /// The total spent on the result, this page included.
        spent: Spend,
    },
    /// Too little is left, after this much was spent.
    Declined(Spend),
    /// The result is gone, or a parallel request got another grant. Look again.
    Stale,
}
