//! Questions about a stored result. Each reads the original, and its answer is paged like any other.

mod ask;
mod combine;
mod cost;
mod counts;
mod derived;
mod items;
mod line;
mod match_list;
mod matches;
mod not_json;
mod outline;
mod pattern;
mod picked;
mod plan;
mod range;
mod schema;
mod select;
mod values;

pub use self::ask::{Coverage, ModelAnswer, Parts};
pub(crate) use self::ask::{answer_page, check_ask, parts};
pub(crate) use self::cost::lists_items;
pub(crate) use self::counts::counts_page;
pub(crate) use self::derived::derived_page;
pub(crate) use self::items::items_page;
pub(crate) use self::matches::matches_page;
pub(crate) use self::outline::outline_page;
pub(crate) use self::plan::{Answer, answer};
use crate::request::{BadQuery, Query};
