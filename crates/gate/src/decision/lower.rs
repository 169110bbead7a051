//! Lowers a call's arguments to the maxima in its tool's contracts.

use weir_events::{Change, Clamp};
use weir_policy::Contract;
use weir_wire::Arguments;

/// The lowered arguments and what changed, or `None` if all are within their contracts.
pub fn lower<'a>(
    contracts: impl Iterator<Item = &'a Contract>,
    arguments: &Arguments,
) -> Option<(Arguments, Clamp)> {
    let mut lowered = arguments.clone();
    let changes: Vec<_> = contracts
        .filter_map(|Contract { argument, maximum, dimension, .. }| {
            let from = lowered.lower(argument, *maximum)?;
            Some(Change { path: argument.clone(), from, to: *maximum, dimension: *dimension })
        })
        .collect();
    let clamp = (!changes.is_empty()).then(|| Clamp {
        original_args_sha256: arguments.sha256(),
        effective_args_sha256: lowered.sha256(),
        changes,
        proposed_changes: Vec::new(),
    })?;
    Some((lowered, clamp))
}
