//! What a policy grants one call.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::selector::Selector;
use crate::{Dimension, Extraction, ViewName};

/// Everything that a policy says about one tool on one route.
#[derive(Clone, Copy, Debug)]
pub struct Terms<'a> {
    /// The cap on each page, the first included.
    pub initial: Cap,
    /// The total for all later pages of one result.
    pub continuation: Allowance,
    /// Which part the first page shows.
    pub view: ViewName,
    /// A JSON pointer to the result's main part.
    pub items_at: Option<&'a str>,
    /// The most bytes in an exempt result.
    pub ceiling: u64,
    /// The most bytes of media in one result.
    pub media: u64,
    /// The terms on which a model may read the result, if one may.
    pub extraction: Option<&'a Extraction>,
    /// A result of no known shape gets that model's answer without being asked for one.
    pub extracts_unprompted: bool,
    /// The index of the rule that matched, from 0.
    pub rule: Option<usize>,
}

/// The most that one page may hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cap {
    /// At least [`MIN_CAP_BYTES`](crate::MIN_CAP_BYTES).
    pub bytes: u64,
    /// At least 1.
    pub items: u64,
}

/// An amount of reading: what the later pages of a result may hold together, or have held so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Allowance {
    /// Decoded bytes, notices included.
    pub bytes: u64,
    pub items: u64,
    pub pages: u64,
}

impl Allowance {
    #[must_use]
    pub fn saturating_sub(self, other: Self) -> Self {
        Self {
            bytes: self.bytes.saturating_sub(other.bytes),
            items: self.items.saturating_sub(other.items),
            pages: self.pages.saturating_sub(other.pages),
        }
    }

    pub fn covers(self, cost: Self) -> bool {
        cost.bytes <= self.bytes && cost.items <= self.items && cost.pages <= self.pages
    }
}

/// Permission for a tool's results to arrive whole.
#[derive(Clone, Debug, Serialize)]
pub struct Exemption {
    #[serde(skip)]
    pub(crate) selector: Selector,
    /// Why a cut result would not do. It may span lines.
    pub reason: String,
    /// Who is responsible for the exemption.
    pub owner: String,
    /// The last day on which the exemption applies, in UTC.
    pub expires: Date,
    /// Restricts the exemption to the session with this id.
    pub session: Option<String>,
    /// How many calls the exemption covers in all.
    pub calls: Option<u64>,
}

impl Exemption {
    /// The tool or glob, and the route, that the exemption covers.
    pub fn scope(&self) -> (&str, Option<&str>) {
        (self.selector.tool(), self.selector.route())
    }

    pub(crate) fn is_active(&self, today: Date) -> bool {
        today <= self.expires
    }
}

/// Permission to lower one integer argument of one tool.
#[derive(Clone, Debug, Serialize)]
pub struct Contract {
    #[serde(skip)]
    pub(crate) selector: Selector,
    #[serde(skip)]
    pub(crate) safe_to_reduce: bool,
    /// A JSON pointer to the argument.
    pub argument: String,
    pub dimension: Dimension,
    /// What a larger value is lowered to.
    pub maximum: u64,
}

/// The values that one source sets. A missing value comes from the next source.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PartialTerms {
    pub(crate) initial_bytes: Option<u64>,
    pub(crate) initial_items: Option<u64>,
    pub(crate) continuation_bytes: Option<u64>,
    pub(crate) continuation_items: Option<u64>,
    pub(crate) continuation_pages: Option<u64>,
    pub(crate) view: Option<ViewName>,
    pub(crate) ceiling: Option<u64>,
    pub(crate) media: Option<u64>,
}
