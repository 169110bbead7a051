//! Arguments that may be lowered before a tool runs.

use serde::Serialize;
use weir_settings::{Diagnostic, Place};

use crate::selector::Selector;
use crate::{Dimension, raw};

/// Leave to lower one integer argument of one tool.
#[derive(Clone, Debug, Serialize)]
pub struct Contract {
    #[serde(skip)]
    pub(crate) selector: Selector,
    #[serde(skip)]
    pub(crate) safe_to_reduce: bool,
    /// A JSON pointer to the argument.
    pub argument: String,
    /// What the argument counts.
    pub dimension: Dimension,
    /// What a larger value is lowered to.
    pub maximum: u64,
}

impl Contract {
    pub(crate) fn compile(raw: raw::Contract, place: Place<'_>) -> Result<Self, Diagnostic> {
        let selector = Selector::new(raw.tool, raw.route);
        if selector.is_glob() {
            return Err(place
                .key("tool")
                .error("a contract is for one tool; write its exact name"));
        }
        if raw.argument.0.is_empty() {
            return Err(place
                .key("argument")
                .error("this points at all the arguments; name one, as in `/limit`"));
        }
        let maximum = raw.maximum.0;
        if let Some(minimum) =
            raw.minimum.map(|minimum| minimum.0).filter(|&minimum| minimum > maximum)
        {
            let message = format!("the maximum is below the minimum; write at least {minimum}");
            return Err(place.key("maximum").error(message));
        }
        let safe_to_reduce = raw.safe_to_reduce.unwrap_or(false);
        Ok(Self {
            selector,
            safe_to_reduce,
            argument: raw.argument.0,
            dimension: raw.dimension,
            maximum,
        })
    }
}
