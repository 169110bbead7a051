//! Weir's policies: parse, validate, digest and match.
