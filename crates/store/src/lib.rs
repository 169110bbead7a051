//! Weir's store for results and their allowances.
