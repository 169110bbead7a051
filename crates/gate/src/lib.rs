//! Weir's gate: applies a policy to results and continuations.
