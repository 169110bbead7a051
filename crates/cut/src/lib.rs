//! Weir's cutter: bytes, a budget and a query in; a page out.
