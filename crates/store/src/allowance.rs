//! Charging reads to a result's allowance, atomically across threads, processes and replicas.

use weir_policy::{Allowance, Cap};

use crate::results::{Bookmark, ResultId};

/// How often a request may be repeated at no cost, as after a lost response.
pub(crate) const FREE_REPEATS: u64 = 2;

/// A page that is ready to leave, if it can be paid for.
#[derive(Clone, Copy, Debug)]
pub struct Charge<'a> {
    /// The result that it is a page of.
    pub result: ResultId,
    /// Identifies the request, so that a repeat is known.
    pub request: &'a [u8],
    /// The budget that it was cut to.
    pub grant: Cap,
    /// What it costs.
    pub cost: Allowance,
    /// The most that may have been spent on the result afterwards.
    pub limit: Allowance,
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
        spent: Allowance,
    },
    /// Too little is left, after this much was spent.
    Declined(Allowance),
    /// The result is gone, or a parallel request got another grant. Look again.
    Stale,
}
